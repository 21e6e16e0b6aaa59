from pathlib import Path

from pipeline_lib.formats.insite.scene_export import export_scene
from pipeline_lib.job import run_job
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.slabs import material_slabs


@run_job
def main(scenes: Path, trajectory: str, frequency_hz: float, folder: Path) -> None:
    scene, site = open_scene(scenes, trajectory)
    export_scene(scene, site, material_slabs(scene, frequency_hz), folder)
