from pathlib import Path

from pipeline_lib.atomic import copy_file
from pipeline_lib.job import run_job
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.trace import trace_trajectory


@run_job
def main(scenes: Path, trajectory: str, tracing: Tracing, rays: Path, positions: Path) -> None:
    trace_trajectory(*open_scene(scenes, trajectory), tracing, rays.parent)
    copy_file(scenes / "trajectories" / trajectory / positions.name, positions)
