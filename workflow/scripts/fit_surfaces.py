from pathlib import Path

from pipeline_lib.formats.box_files import write_surfaces
from pipeline_lib.formats.scans import read_scan
from pipeline_lib.job import run_job
from pipeline_lib.sensing.scan_boxes import fit_boxes, thinned
from pipeline_lib.sensing.scan_fit import check_scan_fits, sample_points
from pipeline_lib.sites.location import RawLocation


@run_job
def main(raw: tuple[RawLocation], output: Path) -> None:
    site = raw[0].site()
    scan, bounds_m = site.scan_file(), site.description.bounds_m
    assert scan
    points_m = thinned(read_scan(scan))
    check_scan_fits(scan, sample_points([points_m]), bounds_m)
    write_surfaces(output, *fit_boxes(points_m, bounds_m[1][2] if bounds_m else None))
