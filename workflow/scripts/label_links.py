from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.labels import label_trajectory
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.startup import hide_pandas

hide_pandas()


@run_job
def main(raw: tuple[RawLocation], radio: Radio, track: Path, labels: Path, rays: Path | None = None) -> None:
    (trajectory,) = raw[0].trajectories()
    label_trajectory(trajectory, rays, radio, track, labels)
