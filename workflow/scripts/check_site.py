from pathlib import Path

from pipeline_lib.errors import InputErrors
from pipeline_lib.formats.ray_table import read_links
from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.checks import check_scan, check_trajectory
from pipeline_lib.sites.location import RawLocation


@run_job
def main(raw: tuple[RawLocation], radio: Radio, classes: list[str], output: Path, rays: tuple[Path, ...] = ()) -> None:
    tables = {path.stem: path for path in rays}
    problems = check_scan(raw[0].site(), classes)
    for trajectory in raw[0].trajectories():
        links = read_links(tables[trajectory.name]) if trajectory.name in tables else None
        problems += check_trajectory(trajectory, links, radio, classes)
    if problems:
        raise InputErrors(problems)
    output.touch()
