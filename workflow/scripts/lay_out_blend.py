from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.simulation.blender.lay_out import lay_out_blend
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.scenes_folder import new_scenes


@run_job
def main(blend: BlendSite, classes: list[str], scenes: Path, description: Path) -> None:
    with new_scenes(scenes, description) as folder:
        lay_out_blend(blend, classes, folder)
