from pathlib import Path

from pipeline_lib.formats.box_files import write_surfaces
from pipeline_lib.job import run_job
from pipeline_lib.sensing.scan_boxes import scan_surfaces
from pipeline_lib.sites.location import RawLocation


@run_job
def main(raw: tuple[RawLocation], output: Path) -> None:
    site = raw[0].site()
    scan = site.scan_file()
    assert scan
    write_surfaces(output, *scan_surfaces(scan, site.description.bounds_m))
