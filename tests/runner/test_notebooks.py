import ast
import symtable

import nbformat
import pytest
from running import ROOT

from healthposts.studies import STUDIES


@pytest.mark.parametrize("model", STUDIES.values(), ids=STUDIES)
def test_no_notebook_rebinds_a_parameter(model):
    """If one did, running its first cells again would run another study."""
    cells = nbformat.read(ROOT / "notebooks" / f"{model.notebook}.ipynb", 4).cells
    code = [
        cell.source for cell in cells if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", [])
    ]
    names = symtable.symtable("\n".join(code), model.notebook, "exec").get_symbols()
    bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
    assert "p" in bound and not bound & model.model_fields.keys()


@pytest.mark.parametrize("model", STUDIES.values(), ids=STUDIES)
def test_no_cell_adds_to_a_list_of_an_earlier_cell(model):
    """If one did, running it twice would count its methods twice."""
    for cell in nbformat.read(ROOT / "notebooks" / f"{model.notebook}.ipynb", 4).cells:
        nodes = list(ast.walk(ast.parse(cell.source))) if cell.cell_type == "code" else []
        started = {ast.unparse(each) for node in nodes if isinstance(node, ast.Assign) for each in node.targets}
        sums = [node for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)]
        assert {ast.unparse(node.target) for node in sums} <= started
