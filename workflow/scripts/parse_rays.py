from pathlib import Path

from pipeline_lib.formats.ray_table import write_ray_table
from pipeline_lib.job import run_job
from pipeline_lib.sites.exports import read_rays
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.startup import hide_pandas

hide_pandas()


@run_job
def main(raw: tuple[RawLocation], rays: Path) -> None:
    (trajectory,) = raw[0].trajectories()
    write_ray_table(read_rays(trajectory), rays)
