"""A trajectory's class maps as a table of objects."""

import logging
from collections.abc import Iterator
from pathlib import Path

from pipeline_lib.formats.box_files import Sightings, write_objects
from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.track_table import Track
from pipeline_lib.progress import progress
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.objects import ObjectLocator
from pipeline_lib.sensing.segment_views import TrajectoryViews

log = logging.getLogger(__name__)


def locate_objects(
    trajectory: RawTrajectory, maps: Path, track: Track, settings: Objects, output: Path
) -> None:
    stack, site = FrameStack(maps), trajectory.description
    if not (site.bounds_m and any(camera.calibration for camera in site.cameras)):
        log.warning("the cameras are of no use to `geometry` without bounds_m and their calibration")
        write_objects(output, [])
        return
    classes = stack.metadata["classes"]
    locator = ObjectLocator(TrajectoryViews(trajectory, classes).stitcher, site.bounds_m, classes, settings)
    user_m = dict(zip(track.frame.tolist(), track.position_m, strict=True))

    def frames() -> Iterator[tuple[int, Sightings]]:
        for frame in progress(stack.frames, "frames"):
            yield frame, locator.step(frame, stack[frame], user_m.get(frame))

    write_objects(output, frames())
