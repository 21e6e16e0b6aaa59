"""All that can be read of a trajectory, for the checks to compare."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import FrameFiles, RawTrajectory
from pipeline_lib.formats.sweeps import Sweeps
from pipeline_lib.formats.track_table import Track
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import UserLinks, user_links
from pipeline_lib.sites.wording import counted

LinkReader = Callable[[RawTrajectory], pa.Table | None]


@dataclass
class Contents:
    """A part that is absent or unreadable stays empty."""

    trajectory: RawTrajectory
    positions_file: Path | None = None
    sweeps_file: Path | None = None
    user: UserLinks | None = None
    track: Track | None = None
    stations: tuple[BaseStation, ...] = ()
    sweeps: Sweeps | None = None
    images: FrameFiles = field(default_factory=dict)
    masks: FrameFiles = field(default_factory=dict)

    def summary(self) -> str:
        return "; ".join(self._parts()) or "nothing readable"

    def _parts(self) -> Iterator[str]:
        if track := self.track:
            tracks = f" in {count} tracks" if (count := len(np.unique(track.track))) > 1 else ""
            numbers = (
                f"{counted(len(track.frame), 'frame')} ({track.frame.min()}-{track.frame.max()}){tracks}"
            )
            source = "" if self.positions_file else ", placed by the rays"
            yield f"{numbers}{source}, {'no' if track.heading_deg is None else 'with'} heading"
        if self.stations:
            names = ", ".join(station.name for station in self.stations)
            yield f"{counted(len(self.stations), 'base station')} ({names})"
        if self.user:
            yield f"rays of {counted(len(self.user.paths), 'link')}, {(self.user.paths == 0).sum()} in outage"
        if self.sweeps:
            yield f"sweeps of {counted(len(self.sweeps.frame), 'link')}, which give the labels"
        for kind, files in (("images", self.images), ("masks", self.masks)):
            if files:
                cameras = max(map(len, files.values()))
                yield f"{kind} of {counted(len(files), 'frame')} from {counted(cameras, 'camera')}"


@contextmanager
def noting(problems: list[InputError]) -> Iterator[None]:
    """Add the block's InputError, if any, to `problems` and carry on after it."""
    try:
        yield
    except InputError as problem:
        problems.append(problem)
    except OSError as error:
        problems.append(InputError(error.filename, f"cannot be read ({error.strerror})", "Check the path"))


def read_contents(
    trajectory: RawTrajectory,
    read_links: LinkReader,
    beams: tuple[int, int] | None,
    problems: list[InputError],
) -> Contents:
    """A fault is noted once, and what depends on the faulty part is left out."""
    contents, rays_are_sound = Contents(trajectory), False
    with noting(problems):
        contents.images = trajectory.images(problems.append)
        contents.masks = trajectory.masks(problems.append)
    with noting(problems):
        if (links := read_links(trajectory)) is not None:
            contents.user = user_links(trajectory, links, problems.append)
        rays_are_sound = True
    recording = Recording(trajectory, contents.user)
    with noting(problems):
        contents.positions_file = next(iter(trajectory.position_files()), None)
        contents.sweeps_file = next(iter(trajectory.sweep_files()), None)
        if rays_are_sound or contents.positions_file:
            contents.track = recording.track(problems.append)
    if not rays_are_sound or not (contents.user or contents.positions_file):
        return contents
    if not (contents.user or contents.sweeps_file or trajectory.description.allow_gaps):
        remedy = "Set `files.rays` or `files.sweeps`, or `allow_gaps: true` to leave it unlabelled"
        problems.append(InputError(trajectory.folder, "holds neither rays nor sweeps", remedy))
        return contents
    with noting(problems):
        contents.stations = recording.stations()
    with noting(problems):
        contents.sweeps = recording.sweeps(beams) if beams else None
    return contents
