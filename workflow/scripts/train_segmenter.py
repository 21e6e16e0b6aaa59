from pathlib import Path

from pipeline_lib.job import Stamp, run_job
from pipeline_lib.resume import ResumeFile
from pipeline_lib.sensing.segment_training import train_segmenter
from pipeline_lib.sensing.settings import Segmentation
from pipeline_lib.sites.location import RawLocation


@run_job
def main(
    segmentation: Segmentation, seed: int, segmenter: Path, stamp: Stamp, raw: tuple[RawLocation, ...] = ()
) -> None:
    trajectories = [trajectory for site in raw for trajectory in site.trajectories()]
    train_segmenter(trajectories, segmentation, seed, segmenter, ResumeFile.beside(segmenter, str(stamp)))
