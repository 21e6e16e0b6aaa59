"""One file of equally shaped per-frame arrays, written as a stream and read in any order.

It holds a Zstandard block per frame, then a JSON index, the index's length and a signature.
"""

import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError

FORMAT_VERSION = 1
SIGNATURE = b"beamsight frames"
TRAILER = struct.Struct(f"<Q{len(SIGNATURE)}s")
REMEDY = "Delete it, and the workflow makes it again"


def write_frame_stack(path: Path, frames: Iterable[tuple[int, NDArray]], **metadata: Any) -> None:
    """Store (frame number, array) pairs in rising order. Boolean arrays take a bit per element."""
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    numbers: list[int] = []
    ends: list[int] = []
    layout: tuple[tuple[int, ...], str] = ((), "uint8")
    with atomic_path(path) as partial, partial.open("wb") as file:
        for frame, array in frames:
            if numbers and (frame <= numbers[-1] or (array.shape, array.dtype.name) != layout):
                raise ValueError(f"frame {frame} is out of order, or its shape and type are not {layout}")
            layout = (array.shape, array.dtype.name)
            stored = np.packbits(array) if array.dtype == bool else array.ravel()
            file.write(compressor.compress(stored.data))
            numbers.append(int(frame))
            ends.append(file.tell())
        index = {"format_version": FORMAT_VERSION, "layout": layout, "frames": numbers, "ends": ends}
        text = json.dumps({**index, "metadata": metadata}).encode()
        file.write(text + TRAILER.pack(len(text), SIGNATURE))


class FrameStack:
    """`stack[frame]` is that frame's array. No file stays open, so worker processes may share a stack."""

    def __init__(self, path: Path) -> None:
        index = _read_index(path)
        self.path = path
        self.frames: list[int] = index["frames"]
        self.shape: tuple[int, ...] = tuple(index["layout"][0])
        self.dtype = np.dtype(index["layout"][1])
        self.metadata: dict[str, Any] = index["metadata"]
        spans = zip([0, *index["ends"]], index["ends"], strict=False)
        self._spans = dict(zip(self.frames, spans, strict=True))

    def __getitem__(self, frame: int) -> NDArray:
        start, end = self._spans[frame]
        with self.path.open("rb") as file:
            file.seek(start)
            block = file.read(end - start)
        try:
            stored = zstandard.decompress(block)
        except zstandard.ZstdError:
            raise InputError(self.path, f"frame {frame} is damaged", REMEDY) from None
        if self.dtype == bool:
            bits = np.unpackbits(np.frombuffer(stored, np.uint8), count=int(np.prod(self.shape)))
            return bits.view(bool).reshape(self.shape)
        return np.frombuffer(stored, self.dtype).reshape(self.shape).copy()


def _read_index(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            file.seek(-TRAILER.size, 2)
            length, signature = TRAILER.unpack(file.read())
            if signature != SIGNATURE:
                raise ValueError(signature)
            file.seek(-TRAILER.size - length, 2)
            index = json.loads(file.read(length))
        except (OSError, ValueError):
            raise InputError(path, "the file is cut off, or is no frame stack", REMEDY) from None
    if index["format_version"] != FORMAT_VERSION:
        cause = f"the frame stack has format version {index['format_version']}, not {FORMAT_VERSION}"
        raise InputError(path, cause, REMEDY)
    return index
