from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.sensing.segment_maps import segment_trajectory
from pipeline_lib.sites.location import RawLocation


@run_job
def main(raw: tuple[RawLocation], segmenter: Path, maps: Path, scores: Path) -> None:
    (trajectory,) = raw[0].trajectories()
    segment_trajectory(trajectory, segmenter, maps, scores)
