import ast
import os
import platform
import re
import runpy
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.study("llm_augmentation")
def test_a_wheel_runs_its_own_notebooks_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    package = tmp_path / "site/healthposts"
    assert (package / "py.typed").is_file()
    script = "import sys; from healthposts.runner.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "run", "llm_augmentation", "-p", "methods", "svm"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package.parent)}, check=True)
    executed = (tmp_path / "runs/demo/llm_augmentation/notebook.ipynb").read_text(encoding="utf-8")
    manual = {path.stem for path in (tmp_path / "runs/demo/manual").rglob("*.html")}
    assert manual == {"index", *(path.stem for path in ROOT.glob("docs/**/*.md"))}
    assert re.search(r'"input_path": ".*site.+healthposts.+packaged', executed)


def test_importing_the_package_loads_no_heavy_library():
    script = (
        "import sys, healthposts as hp; [getattr(hp, name) for name in hp.__all__]; "
        "print(sorted({'torch', 'transformers', 'sklearn', 'openai'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").strip() == "[]"


def names(lines):
    return {re.sub(r"[._]", "-", re.match(r"[\w.-]+", line)[0].lower()) for line in lines if line[:1].isalpha()}


def test_every_package_that_the_library_imports_is_declared():
    imported = set()
    for path in (ROOT / "lib").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                imported |= {module.partition(".")[0] for module in modules}
    declared, homes = names(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["ray"]), packages_distributions()
    outside = imported - sys.stdlib_module_names - {"healthposts"}
    assert [module for module in outside if not names(homes.get(module, [module])) & declared] == []


def test_an_install_on_an_intel_mac_stops_with_its_cause(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SystemExit, match="no build for Intel Macs"):
        runpy.run_path(str(ROOT / "hatch_build.py"))["BuildHook"].initialize(None, "editable", {})


def test_every_dependency_has_a_tested_version():
    listed = PROJECT["dependencies"] + [each for extra in PROJECT["optional-dependencies"].values() for each in extra]
    assert names(listed) - {"healthposts"} <= names((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines())
