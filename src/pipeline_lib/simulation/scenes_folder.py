"""The folder that laying out a site writes, and the other simulation jobs read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline_lib.atomic import atomic_path, copy_file
from pipeline_lib.formats.raw_site import DESCRIPTION_FILE, open_site
from pipeline_lib.formats.scene_file import read_scene
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Scene


@contextmanager
def new_scenes(folder: Path, description: Path) -> Iterator[Path]:
    """Yield where to lay a site out. Its description then goes to the raw site too."""
    with atomic_path(folder) as partial:
        yield partial
    copy_file(folder / DESCRIPTION_FILE, description)


def open_scene(folder: Path, trajectory: str | None = None) -> tuple[Scene, SiteDescription]:
    """A trajectory's scene, by default the first one's."""
    site = open_site(folder)
    files = site.trajectory(trajectory or site.trajectory_names()[0])
    return read_scene(files.folder / "scene.npz"), site.description
