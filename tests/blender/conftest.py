import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.scenes_folder import open_scene

# Behaves like the `blender` program, whose Python has NumPy and none of the project's other packages.
LAUNCHER = """#!{python}
import runpy, sys
import bpy, numpy
assert "--background" in sys.argv and "--disable-autoexec" in sys.argv
sys.path[:] = [folder for folder in sys.path if not folder.endswith(("-packages", "/src"))]
runpy.run_path(sys.argv[sys.argv.index("--python") + 1], run_name="__main__")
"""


@pytest.fixture(scope="session")
def with_bpy():
    if find_spec("bpy") is None:
        pytest.skip("needs Blender: pip install 'beamsight[blender]'")


@pytest.fixture(scope="session")
def launcher(with_bpy, tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "blender"
    program.write_text(LAUNCHER.format(python=sys.executable))
    program.chmod(0o755)
    return program


@pytest.fixture(scope="session")
def rooms(with_bpy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    subprocess.run([sys.executable, Path(__file__).with_name("make_files.py"), folder], check=True)
    return folder


@pytest.fixture(scope="session")
def lay_out(rooms, tmp_path_factory):
    """Reads a variant of make_files.py, and returns its first scene, its description and its settings."""
    from pipeline_lib.simulation.blender.lay_out import lay_out_blend

    def read(name, classes=("floor", "machine_tool", "bucket", "vehicle"), **settings):
        blend, folder = BlendSite(file=rooms / f"{name}.blend", **settings), tmp_path_factory.mktemp(name)
        lay_out_blend(blend, classes, folder)
        return *open_scene(folder), blend

    return read
