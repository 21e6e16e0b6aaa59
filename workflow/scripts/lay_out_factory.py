from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.simulation.lay_out import lay_out_factory
from pipeline_lib.simulation.scenes_folder import new_scenes
from pipeline_lib.simulation.settings import Factory


@run_job
def main(factory: Factory, scenes: Path, description: Path) -> None:
    with new_scenes(scenes, description) as folder:
        lay_out_factory(factory, folder)
