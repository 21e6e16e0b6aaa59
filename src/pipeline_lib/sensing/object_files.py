"""A trajectory's class maps as a table of objects."""

from pathlib import Path

from pipeline_lib.formats.box_files import write_objects
from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.track_table import Track
from pipeline_lib.progress import progress
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.objects import object_locator
from pipeline_lib.sensing.segment_views import TrajectoryViews


def locate_objects(
    trajectory: RawTrajectory, maps: Path, track: Track, settings: Objects, output: Path
) -> None:
    stack = FrameStack(maps)
    classes = stack.metadata["classes"]
    locator = object_locator(
        TrajectoryViews(trajectory, classes).stitcher, trajectory.description, classes, settings
    )
    frames = progress(stack.frames, "frames")
    write_objects(
        output,
        ((n, locator.step(n, stack[n], track.position_m[track.frame == n])) for n in frames)
        if locator
        else [],
    )
