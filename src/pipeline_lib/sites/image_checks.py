"""Whether every camera has every frame at one size, and masks hold known classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import image_size, read_mask
from pipeline_lib.formats.raw_site import FrameFiles, RawTrajectory
from pipeline_lib.formats.track_table import Track
from pipeline_lib.sensing.stitching import Size, Stitcher
from pipeline_lib.sites.wording import spans

SAMPLED_MASK_FRAMES = 4


def frame_problems(
    trajectory: RawTrajectory, images: FrameFiles, masks: FrameFiles, track: Track | None
) -> Iterator[InputError]:
    folder = trajectory.folder
    cameras = _cameras(images)
    if declared := [camera.name for camera in trajectory.description.cameras]:
        if images and (unknown := [name for name in cameras if name not in declared]):
            cause = f"has images of {', '.join(unknown)}, which `cameras` lacks"
            yield InputError(folder, cause, "Declare them, or correct `files.images`")
    positioned = set(track.frame.tolist()) if track and images else set()
    yield from _missing(folder, "images", images, positioned | set(images) | set(masks), declared or cameras)
    yield from _missing(folder, "masks", masks, set(masks), cameras)
    if track and (unplaced := set(images) - positioned):
        cause = f"the positions are missing {spans(unplaced)}, which the images have"
        yield InputError(folder, cause, "Number the frames alike in both, or remove those images")
    if track and len(positioned) not in (0, len(track.frame)):
        yield InputError(folder, "has images, and several receiver sets", "Set `rx_set` to the one they show")


def size_problems(trajectory: RawTrajectory, images: FrameFiles, masks: FrameFiles) -> Iterator[InputError]:
    """Reads headers only."""
    usual: dict[str, Size] = {}
    for kind, files in (("images", images), ("masks", masks)):
        for camera in _cameras(files):
            paths = {frame: of_frame[camera] for frame, of_frame in files.items() if camera in of_frame}
            sizes, unreadable = _sizes(paths)
            yield from unreadable
            if not sizes:
                continue
            width, height = usual.setdefault(camera, Counter(sizes.values()).most_common(1)[0][0])
            if odd := [frame for frame, size in sizes.items() if size != (width, height)]:
                found = "x".join(map(str, sizes[odd[0]]))
                cause = f"is {found}, but {camera}'s usual size is {width}x{height} ({kind} of {spans(odd)})"
                yield InputError(paths[odd[0]], cause, "Save all of a camera's images and masks at one size")
    declared = {camera.name for camera in trajectory.description.cameras}
    if images and set(usual) == set(_cameras(images)) == (declared or set(usual)):
        Stitcher(trajectory.description, usual, trajectory.folder)


def class_problems(
    trajectory: RawTrajectory, masks: FrameFiles, classes: Sequence[str]
) -> Iterator[InputError]:
    """Decodes a sample of the masks, up to the first fault: the rest usually share it."""
    frames = list(masks)
    for frame in frames[:: max(1, len(frames) // SAMPLED_MASK_FRAMES)]:
        for path in masks[frame].values():
            try:
                read_mask(path, trajectory.description.mask_values, classes)
            except InputError as problem:
                yield problem
                return


def _cameras(files: FrameFiles) -> list[str]:
    return sorted({camera for of_frame in files.values() for camera in of_frame})


def _missing(
    folder: Path, kind: str, files: FrameFiles, frames: set[int], cameras: list[str]
) -> Iterator[InputError]:
    cameras_by_gap: dict[str, list[str]] = {}
    for camera in cameras or ["every camera"]:
        if lacking := [frame for frame in frames if camera not in files.get(frame, {})]:
            cameras_by_gap.setdefault(spans(lacking), []).append(camera)
    for gap, names in cameras_by_gap.items():
        cause = f"the {kind} of {', '.join(names)} are missing for {gap}"
        yield InputError(folder, cause, f"Add them, or correct `files.{kind}`")


def _sizes(paths: dict[int, Path]) -> tuple[dict[int, Size], list[InputError]]:
    """The sizes that can be read; then the first failure, and one line for any others."""
    sizes, failures = {}, {}
    for frame, path in paths.items():
        try:
            sizes[frame] = image_size(path)
        except InputError as problem:
            failures[frame] = problem
    problems, others = list(failures.values())[:1], list(failures)[1:]
    if others:
        cause = f"this camera's files of {spans(others)} cannot be read either"
        problems.append(InputError(paths[others[0]].parent, cause, "Copy or render them again"))
    return sizes, problems
