"""The shape of the code: no cycles, and layers that keep to themselves."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from pipeline_lib.planning.locations import PACKAGE, SCRIPTS
from pipeline_lib.settings import Settings
from tests.test_config_manual import MODELS


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


FILES = [path for path in PACKAGE.rglob("*.py") if "bundle" not in path.parts]
IMPORTS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): set(imports_of(path)) for path in FILES
}


def reached(module):
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {name for each in waiting for name in IMPORTS.get(each, ())} - found
    return found


def test_no_module_imports_itself_at_any_remove():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= set(IMPORTS)  # a cycle raises


@pytest.mark.parametrize(
    ("layers", "barred"),
    [
        ("radio|geometry", "formats|training|models"),
        ("formats", "models|training"),
        ("models|training|live", "simulation"),
    ],
)
def test_a_layer_does_not_reach_upward(layers, barred):
    modules = [name for name in IMPORTS if re.match(rf"pipeline_lib\.({layers})\.", name)]
    assert modules
    assert not {
        name for each in modules for name in reached(each) if re.match(rf"pipeline_lib\.({barred})\.", name)
    }


def test_the_library_never_imports_snakemake():
    assert not [name for names in IMPORTS.values() for name in names if name.startswith("snakemake")]


def test_every_setting_is_read():
    sources = [*FILES, *SCRIPTS.glob("*.py"), *SCRIPTS.parent.glob("rules/*.smk")]
    code = "\n".join(path.read_text() for path in sources)
    keys = {key for model in MODELS.values() if issubclass(model, Settings) for key in model.model_fields}
    by_stage = {
        key for key in keys if key.startswith(("pretrain", "finetune_"))
    }  # Study.training builds these names
    assert [key for key in keys - by_stage if not re.search(rf"[.\"]{key}\b", code)] == []
