"""The built-in factory as a .blend file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.scene_file import write_scene
from pipeline_lib.simulation.blender.process import run_in_blender
from pipeline_lib.simulation.blender.settings import BlendSite, Take
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.settings import Factory, trajectory_names


def save_factory(factory: Factory, file: Path, program: Path | None = None) -> BlendSite:
    """Returns the settings that read the file back."""
    with TemporaryDirectory() as scratch, atomic_path(file) as partial:
        scenes = {name: Path(scratch) / f"{name}.npz" for name in trajectory_names(factory)}
        for index, path in enumerate(scenes.values()):
            write_scene(factory_scene(factory, index), path)
        run_in_blender(
            program, "write", file=partial.absolute(), site=factory_description(factory), scenes=scenes
        )
    takes = {name: Take(scene=name) for name in scenes}
    return BlendSite(file=file.absolute(), trajectories=takes, program=program)
