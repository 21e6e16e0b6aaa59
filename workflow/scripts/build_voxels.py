from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.sensing.voxel_settings import Voxels
from pipeline_lib.sensing.voxels import write_voxels
from pipeline_lib.sites.location import RawLocation


@run_job
def main(raw: tuple[RawLocation], voxels: Voxels, output: Path) -> None:
    site = raw[0].site()
    scan = site.scan_file()
    assert scan
    write_voxels(scan, site.description.bounds_m, voxels, output)
