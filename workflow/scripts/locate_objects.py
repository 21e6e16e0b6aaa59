from pathlib import Path

from pipeline_lib.formats.track_table import track_of
from pipeline_lib.job import run_job
from pipeline_lib.sensing.object_files import locate_objects
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.training.flaws import declared_track
from pipeline_lib.training.settings import Flaws


@run_job
def main(
    raw: tuple[RawLocation], maps: Path, track: Path, flaws: Flaws, objects: Objects, output: Path
) -> None:
    (trajectory,) = raw[0].trajectories()
    locate_objects(trajectory, maps, track_of(declared_track(track, flaws)), objects, output)
