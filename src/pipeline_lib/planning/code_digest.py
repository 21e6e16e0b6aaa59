"""A digest of the code that a stage runs, since Snakemake does not see edits to imported modules."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from pipeline_lib.planning.locations import PACKAGE


def code_digest(script: Path) -> str:
    """Covers `script` and every library module that it imports, at any depth. Nothing is run or imported.

    Comments, docstrings and layout are left out, so that editing them retrains nothing.
    """
    digests = sorted(_read(path)[0] for path in stage_files(script))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def stage_files(script: Path) -> set[Path]:
    found, waiting = set(), {script}
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in _read(path)[1]} - found
    return found


@cache
def _read(path: Path) -> tuple[str, frozenset[Path]]:
    """The digest of a file's code, and the library files that it imports."""
    tree = ast.parse(path.read_bytes(), path)
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    modules = [name.split(".") for name in names if name.startswith(f"{PACKAGE.name}.")]
    files = (PACKAGE.joinpath(*parts[1:]).with_suffix(".py") for parts in modules)
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), frozenset(f for f in files if f.is_file())
