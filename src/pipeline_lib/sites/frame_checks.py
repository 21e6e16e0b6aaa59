"""Whether positions, rays, sweeps, images and masks have the same frames. A missing frame is told once."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import FrameFiles
from pipeline_lib.sites.contents import Contents
from pipeline_lib.sites.wording import listed, ranges, spans

Frames = set[int]
Held = dict[str, dict[str, Frames]]  # by kind of file, then by its base station or camera, if any
ALLOW_GAPS = "Add what is missing, or set `allow_gaps: true`"


def frame_problems(contents: Contents) -> Iterator[InputError]:
    folder, site = contents.trajectory.folder, contents.trajectory.description
    tracks = np.unique(contents.user.track).tolist() if contents.user else [0]
    if len(tracks) > 1 and contents.images:
        yield InputError(folder, "has images, and several receiver sets", "Set `rx_set` to the one they show")
        return
    for track in tracks:
        source = f"{folder} (receiver set {track})" if len(tracks) > 1 else str(folder)
        held = _held(contents, track)
        if shift := _image_shift(held):
            cause = f"the images are of {spans(contents.images)}, but the user is in {spans(_placed(held))}"
            offset = site.image_frame_offset + shift
            yield InputError(
                source, cause, f"If these are the same moments, set `image_frame_offset: {offset}`"
            )
            held["images"] = held["masks"] = {}
        yield from _missing(source, held, complete=not site.allow_gaps, swept=bool(contents.sweeps_file))
        frames = np.array(sorted(_union(held, *held)), np.int64)
        if not site.allow_gaps and len(before := np.flatnonzero(np.diff(frames) > 1)):
            yield InputError(
                source, f"is missing {ranges(frames[before] + 1, frames[before + 1] - 1)}", ALLOW_GAPS
            )


def _held(contents: Contents, track: int) -> Held:
    declared = [camera.name for camera in contents.trajectory.description.cameras]
    images = _by_camera(contents.images, declared)
    masks = _by_camera(contents.masks, list(images))
    held: Held = {"positions": {}, "rays": {}, "sweeps": {}, "images": images, "masks": masks}
    if contents.track and contents.positions_file:
        held["positions"] = {"": set(contents.track.frame.tolist())}
    if user := contents.user:
        for place, station in enumerate(user.stations):
            held["rays"][station.name] = set(
                user.frame[(user.station == place) & (user.track == track)].tolist()
            )
    if contents.sweeps:
        held["sweeps"] = {"": set(contents.sweeps.frame.tolist())}
    return held


def _by_camera(files: FrameFiles, expected: list[str]) -> dict[str, Frames]:
    frames: dict[str, Frames] = {camera: set() for camera in expected if files}
    for frame, cameras in files.items():
        for camera in cameras:
            frames.setdefault(camera, set()).add(frame)
    return frames


def _union(held: Held, *kinds: str) -> Frames:
    return set().union(*(frames for kind in kinds for frames in held[kind].values()))


def _placed(held: Held) -> Frames:
    return _union(held, "positions") or _union(held, "rays")


def _image_shift(held: Held) -> int:
    """Blender counts from 1, and InSite's frame folders from 0."""
    placed, shown = _placed(held), _union(held, "images")
    if placed and shown and (shift := min(placed) - min(shown)) == max(placed) - max(shown):
        return shift
    return 0


def _missing(source: str, held: Held, *, complete: bool, swept: bool) -> Iterator[InputError]:
    gaps = defaultdict(list)
    for frame, names in sorted(_lacking(held, complete=complete, swept=swept).items()):
        gaps[listed(names)].append(frame)
    inexcusable = _lacking(held, complete=False, swept=swept).keys()
    for files, frames in gaps.items():
        remedy = (
            ALLOW_GAPS if inexcusable.isdisjoint(frames) else "Add what is missing, or correct the numbers"
        )
        yield InputError(source, f"{files} are missing {spans(frames)}", remedy)


def _lacking(held: Held, *, complete: bool, swept: bool) -> dict[int, list[str]]:
    """Each frame that some files lack, with those files in words."""
    every = _union(held, *held)
    due = {
        "positions": every if complete else _union(held, "rays", "sweeps"),
        "rays": every if complete and not (swept and held["positions"]) else set(),
        "images": every if complete else _placed(held) | _union(held, "images", "masks"),
        "masks": _union(held, "masks"),
    }
    absent: dict[int, list[str]] = defaultdict(list)
    for kind, frames in due.items():
        for frame in frames:
            if members := [member for member, own in held[kind].items() if frame not in own]:
                some = f" of {', '.join(members)}" if len(members) < len(held[kind]) else ""
                absent[frame].append(f"the {kind}{some}")
    return absent
