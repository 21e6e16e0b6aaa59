from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.simulation.scan import scan_site
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import Scanning


@run_job
def main(scenes: Path, scanning: Scanning, scan: Path) -> None:
    scene, site = open_scene(scenes)
    assert site.bounds_m
    scan_site(scene, site.bounds_m, scanning, scan)
