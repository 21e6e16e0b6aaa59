from pathlib import Path

from pipeline_lib.errors import InputErrors
from pipeline_lib.formats.ray_table import read_links
from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.checks import SiteCheck
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.startup import hide_pandas

hide_pandas()


@run_job
def main(
    raw: tuple[RawLocation], radio: Radio, classes: list[str], output: Path, rays: tuple[Path, ...] = ()
) -> None:
    tables = {path.stem: path for path in rays}
    check = SiteCheck(
        raw[0].site(), radio, classes, thorough=False
    )  # segmentation decodes every image anyway
    check.run(lambda trajectory: read_links(tables[trajectory.name]) if trajectory.name in tables else None)
    if check.problems:
        raise InputErrors(check.problems)
    output.touch()
