from pathlib import Path

from pipeline_lib.evaluation.static_scene import write_static_blockage, write_static_rays
from pipeline_lib.job import run_job
from pipeline_lib.models.settings import Model
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import Tracing


@run_job
def main(scenes: Path, trajectory: str, tracing: Tracing, model: Model, rays: Path, blockage: Path) -> None:
    scene, site = open_scene(scenes, trajectory)
    write_static_rays(scene, site, tracing, model, rays)
    write_static_blockage(scene, site, blockage)
