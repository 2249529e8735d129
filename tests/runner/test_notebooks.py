import ast
import symtable

import nbformat
import pytest
from running import ROOT

from healthposts.studies import STUDIES, design_of


def cells_of(study):
    return nbformat.read(ROOT / "notebooks" / f"{STUDIES[study]}.ipynb", 4).cells


@pytest.mark.parametrize("study", STUDIES)
def test_a_notebook_opens_with_its_summary_shows_real_source_and_holds_no_output(study):
    cells = cells_of(study)
    tags = [tag for cell in cells for tag in cell.metadata.get("tags", [])]
    assert tags.index("summary") < tags.index("parameters") < tags.index("setup")
    assert any("report.source(" in cell.source for cell in cells)
    assert not any(cell.get("outputs") for cell in cells)
    assert {name for cell in cells for name in cell.metadata.get("needs", [])} <= design_of(study).titles.keys()


@pytest.mark.parametrize("study", STUDIES)
def test_no_notebook_rebinds_a_parameter(study):
    """If one did, running its first cells again would run another study."""
    cells = cells_of(study)
    code = [
        cell.source for cell in cells if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", [])
    ]
    names = symtable.symtable("\n".join(code), study, "exec").get_symbols()
    bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
    assert "study" in bound and not bound & design_of(study).params.model_fields.keys()


@pytest.mark.parametrize("study", STUDIES)
def test_no_cell_adds_to_a_list_of_an_earlier_cell(study):
    """If one did, running it twice would count its methods twice."""
    for cell in cells_of(study):
        nodes = list(ast.walk(ast.parse(cell.source))) if cell.cell_type == "code" else []
        started = {ast.unparse(each) for node in nodes if isinstance(node, ast.Assign) for each in node.targets}
        sums = [node for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)]
        assert {ast.unparse(node.target) for node in sums} <= started
