"""LiDAR scans: PLY, PCD, XYZ and LAS/LAZ in, PLY out.

Each library is imported by its own reader, so that a job pays only for the format that it reads.
"""

import logging
import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.formats.text_points import Points, read_counted_rows, read_xyz

CHUNK_POINTS = 2**17
MAX_HEADER_LINES = 1000
MAX_HEADER_LINE_BYTES = 4096
MAX_WHOLE_FILE_BYTES = 8 * 2**30  # binary PLY and PCD, which their libraries load at once
COARSE_FLOAT32_M = 2.0**19  # from here on, float32 values are 6 cm or more apart
EXPORT_AGAIN = "Copy or export the scan again"

log = logging.getLogger(__name__)


def read_scan(path: Path) -> Iterator[Points]:
    """Yield the finite points in float64 chunks of shape (points, 3).

    A file that is cut short raises at the latest after its last chunk, so use no result before then.
    """
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(path, "this is not a known kind of scan", f"Save it as one of {', '.join(READERS)}")
    kept = dropped = 0
    try:
        for chunk in reader(path):
            finite = chunk if np.isfinite(chunk).all() else chunk[np.isfinite(chunk).all(axis=1)]
            kept += len(finite)
            dropped += len(chunk) - len(finite)
            if len(finite):
                yield finite
    except (ValueError, LookupError, TypeError, RuntimeError, OverflowError, struct.error) as error:
        detail = " ".join(str(error).split())[:200]
        cause = f"the scan is cut short, damaged or not a {path.suffix} file ({detail})"
        raise InputError(path, cause, EXPORT_AGAIN) from error
    if not kept:
        raise InputError(path, "the scan holds no finite point", EXPORT_AGAIN)
    if dropped:
        log.warning("%s: dropped %d of %d points, which are not finite", path, dropped, kept + dropped)


def write_scan(path: Path, points_m: ArrayLike) -> None:
    """Write a binary PLY of doubles; trimesh would round georeferenced points to float32."""
    points = np.asarray(points_m, dtype="<f8").reshape(-1, 3)
    properties = "".join(f"property double {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(header.encode())
        points.tofile(file)


def _read_ply(path: Path) -> Iterator[Points]:
    with path.open("rb") as file:
        header = [line.split() for line in _header(file, "end_header")]
    elements = [row for row, words in enumerate(header) if words[:1] == ["element"]]
    if not elements or header[elements[0]][1] != "vertex":
        raise ValueError("its first element is not the vertices")
    first, end = [*elements, len(header)][:2]
    names = [words[-1] for words in header[first:end] if words[:1] == ["property"]]
    _require_coordinates(path, names)
    if ["format", "ascii", "1.0"] in header:  # trimesh would round text to the declared type
        yield from read_counted_rows(path, len(header), names, int(header[first][2]))
        return
    from trimesh.exchange.ply import load_ply

    _require_size(path, path.stat().st_size)
    with path.open("rb") as file:
        vertices = load_ply(file, fix_texture=False, skip_materials=True).get("vertices", np.empty((0, 3)))
    yield from _chunks(path, vertices)


def _read_pcd(path: Path) -> Iterator[Points]:
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open("rb") as file:
        header = _header(file, "DATA")
    metadata = MetaData.parse_header(header)
    _require_coordinates(path, metadata.fields)
    if metadata.data == Encoding.ASCII:  # pypcd4 would round text to the declared type
        yield from read_counted_rows(path, len(header), metadata.build_dtype().names or (), metadata.points)
        return
    _require_size(path, metadata.points * metadata.build_dtype().itemsize)
    with path.open("rb") as file:
        points = PointCloud.from_fileobj(file).numpy(("x", "y", "z"))
    _require_count(len(points), metadata.points)
    yield from _chunks(path, points)


def _read_las(path: Path) -> Iterator[Points]:
    import laspy

    count = 0
    try:
        with laspy.open(path, read_evlrs=False) as reader:
            for chunk in reader.chunk_iterator(CHUNK_POINTS):
                count += len(chunk)
                yield np.array([chunk.x, chunk.y, chunk.z]).T
            _require_count(count, reader.header.point_count)
    except laspy.LaspyException as error:
        raise ValueError(error) from error


def _header(file: BinaryIO, last_word: str) -> list[str]:
    lines = []
    for line in islice(iter(lambda: file.readline(MAX_HEADER_LINE_BYTES), b""), MAX_HEADER_LINES):
        lines.append(line.decode("utf-8-sig", errors="replace").strip())
        if lines[-1].startswith(last_word):
            return lines
    raise ValueError(f"its header has no {last_word} line")


def _require_coordinates(path: Path, names: Sequence[str]) -> None:
    if not set("xyz") <= set(names):
        raise InputError(path, "the points have no x, y and z fields", "Export the scan with its coordinates")


def _require_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_WHOLE_FILE_BYTES:
        cause = f"the scan is over {MAX_WHOLE_FILE_BYTES >> 30} GiB, the limit for binary PLY and PCD"
        raise InputError(path, cause, "Thin it out, or save it as LAS or LAZ, which have no limit")


def _require_count(found: int, declared: int) -> None:
    if found != declared:
        raise ValueError(f"it holds {found} of the {declared} points that its header declares")


def _chunks(path: Path, points: NDArray[np.floating]) -> Iterator[Points]:
    sizes_m = np.abs(points[:: len(points) // 1000 + 1]).max(axis=1)
    coarse = np.count_nonzero(sizes_m >= COARSE_FLOAT32_M) > np.count_nonzero(sizes_m < COARSE_FLOAT32_M)
    if coarse and points.dtype.char == "f":
        cause = f"32-bit coordinates of over {COARSE_FLOAT32_M:,.0f} m have been rounded to 6 cm or worse"
        raise InputError(path, cause, "Export the scan as LAS, with doubles, or about a local origin")
    for start in range(0, len(points), CHUNK_POINTS):
        yield points[start : start + CHUNK_POINTS].astype(np.float64, copy=False)


READERS: dict[str, Callable[[Path], Iterator[Points]]] = {
    ".ply": _read_ply,
    ".pcd": _read_pcd,
    ".las": _read_las,
    ".laz": _read_las,
    ".xyz": read_xyz,
    ".asc": read_xyz,
    ".txt": read_xyz,
    ".csv": read_xyz,
}
