from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.simulation.render import render_trajectory
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import Rendering


@run_job
def main(scenes: Path, trajectory: str, rendering: Rendering, images: Path) -> None:
    render_trajectory(*open_scene(scenes, trajectory), rendering, images.parent)
