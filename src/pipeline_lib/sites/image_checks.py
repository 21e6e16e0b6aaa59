"""Whether each camera's files can be read and have one size, and masks hold known classes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import image_size, read_image, read_mask
from pipeline_lib.formats.raw_site import FrameFiles
from pipeline_lib.progress import progress
from pipeline_lib.sensing.stitching import Size, Stitcher
from pipeline_lib.sites.contents import Contents
from pipeline_lib.sites.wording import counted, listed, spans

SAMPLED_FRAMES = 3

Sizes = dict[str, dict[int, Size]]  # by camera and frame


def image_problems(contents: Contents, classes: Sequence[str], *, thorough: bool) -> Iterator[InputError]:
    """Unless `thorough`, a few frames are decoded and the rest have only their headers read."""
    folder, site = contents.trajectory.folder, contents.trajectory.description
    readers: dict[str, tuple[FrameFiles, Callable]] = {
        "images": (contents.images, read_image),
        "masks": (contents.masks, lambda path: read_mask(path, site.mask_values, classes)),
    }
    usual: dict[str, Size] = {}
    for kind, (files, read) in readers.items():
        sizes, failures = _read_all(files, read, 1 if thorough else max(1, len(files) // SAMPLED_FRAMES))
        yield from failures
        for camera, of_frame in sizes.items():
            width, height = usual.setdefault(camera, Counter(of_frame.values()).most_common(1)[0][0])
            if odd := [frame for frame, size in of_frame.items() if size != (width, height)]:
                found = "x".join(map(str, of_frame[odd[0]]))
                cause = f"is {found}, but {camera}'s usual size is {width}x{height} ({kind} of {spans(odd)})"
                yield InputError(files[odd[0]][camera], cause, "Save a camera's images and masks at one size")
    declared = {camera.name for camera in site.cameras}
    shown = {camera for of_frame in contents.images.values() for camera in of_frame}
    if declared and (unknown := sorted(shown - declared)):
        cause = f"has images of {listed(unknown)}, which `cameras` lacks"
        yield InputError(folder, cause, "Declare them, or correct `files.images`")
    elif shown and set(usual) == shown >= declared:
        Stitcher(site, usual, folder)


def _read_all(files: FrameFiles, read: Callable, stride: int) -> tuple[Sizes, list[InputError]]:
    """The sizes that can be read, and one problem for each kind of failure."""
    sizes: Sizes = {}
    failures: dict[str, list[tuple[int, InputError]]] = {}
    for place, frame in enumerate(progress(files, "frames")):
        for camera, path in files[frame].items():
            try:
                size = image_size(path)
                sizes.setdefault(camera, {})[frame] = size
                if place % stride == 0:
                    read(path)
            except InputError as problem:
                kind = re.sub("[0-9]+", "", str(problem).replace(str(path), ""))
                failures.setdefault(kind, []).append((frame, problem))
    return sizes, list(map(_as_one, failures.values()))


def _as_one(failures: list[tuple[int, InputError]]) -> InputError:
    (_, first), *others = failures
    if others:
        frames = spans(frame for frame, _ in others)
        first.args = (f"{first} Likewise {counted(len(others), 'more file')}, of {frames}.",)
    return first
