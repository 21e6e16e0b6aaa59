from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.simulation.blender.render import render_blend
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.scenes_folder import open_scene


@run_job
def main(scenes: Path, trajectory: str, blend: BlendSite, images: Path) -> None:
    render_blend(*open_scene(scenes, trajectory), blend, trajectory, images.parent)
