"""Finished runs of the tiny study, made once however many processes run the tests."""

import shutil

import pytest
from filelock import FileLock

from tests.workflow.folder import Folder, importing_first

SITES = ("north", "south", "target")


def made_once(tmp_path_factory, worker_id, name, make):
    base = tmp_path_factory.getbasetemp()
    path = (base if worker_id == "master" else base.parent) / name
    with FileLock(path.with_suffix(".lock")):
        if not (path / "output.txt").exists():
            (path / "output.txt").write_text(make(Folder(path)))
    return Folder(path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory, worker_id):
    def make(folder):
        folder.configure(model={"name": "paper"})
        return folder.run()

    return made_once(tmp_path_factory, worker_id, "simulated study", make)


@pytest.fixture(scope="session")
def supplied(tmp_path_factory, worker_id, simulated):
    """The same sites as a user's own folders, run on one core where no simulator can be imported."""

    def make(folder):
        shutil.copytree(simulated.path / "results/sites", folder.path / "data", dirs_exist_ok=True)
        folder.configure(model={"name": "paper"})
        folder.configure(sites={name: {"factory": None, "path": f"data/{name}"} for name in SITES})
        absent = tmp_path_factory.mktemp("absent")
        for module in ("sionna", "mitsuba", "drjit", "open3d", "bpy"):
            (absent / f"{module}.py").write_text("raise ImportError")
        folder.environment = importing_first(absent)
        return folder.run(cores=1)

    return made_once(tmp_path_factory, worker_id, "supplied study", make)


@pytest.fixture
def study(supplied, tmp_path):
    """A finished study to change. It is a copy, so every test also moves the working folder."""
    return supplied.copy(tmp_path / "study")


@pytest.fixture(scope="session")
def geometric(tmp_path_factory, worker_id, supplied):
    """The user's own folders again, with the default predictor."""

    def make(folder):
        copy = supplied.copy(folder.path)
        copy.configure(model={"name": "geometry"})
        return copy.run(cores=1)

    return made_once(tmp_path_factory, worker_id, "geometric study", make)
