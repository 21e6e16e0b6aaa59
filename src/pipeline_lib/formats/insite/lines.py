"""The lines and numbers of a batch of text, found without a Python loop over them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.listing import lengths
from pipeline_lib.formats.insite.pieces import Piece, cut_off

SHOWN_BYTES = 40


class Lines:
    """The non-blank lines of `pieces`. A line of one field is a word, and every other field a number.

    `width[line]` is a line's number of fields, and piece p holds lines `bounds[p]` to `bounds[p + 1]`.
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self._text = b"".join([b"\n", *(piece.text for piece in pieces), b"\n"])
        self._piece_starts = np.cumsum([1, *(len(piece.text) for piece in pieces)])
        text = np.frombuffer(self._text, np.uint8)
        blank = text <= ord(" ")
        # Field f is the bytes from _edges[2 f] to _edges[2 f + 1].
        self._edges = np.flatnonzero(blank[1:] != blank[:-1]).astype(np.int32)
        self._edges += 1
        starts = self._edges[::2].copy()
        after_break = np.searchsorted(starts, np.flatnonzero(text == ord("\n")).astype(np.int32))
        width = np.diff(after_break)
        self._first, self.width = after_break[:-1][width > 0], width[width > 0]
        self.bounds = np.searchsorted(starts[self._first], self._piece_starts)
        self._numbers = self._parse_numbers()

    def numbers(self, lines: np.ndarray, field: int | np.ndarray) -> np.ndarray:
        return self._numbers.take(2 * (self._first.take(lines) + field))

    def points(self, lines: np.ndarray, field: int = 0) -> np.ndarray:
        """The x, y and z that start at `field`, shape (lines, 3)."""
        points = self.numbers(lines[:, None], field + np.arange(3))
        self.require(np.isfinite(points).all(axis=1), lines, "has a position that is not finite")
        return points

    def words(self, lines: np.ndarray) -> pa.Array:
        return self._fields().take(2 * self._first[lines])

    def per_piece(self, lines: np.ndarray) -> np.ndarray:
        """How many of the rising `lines` each piece has."""
        return lengths(lines.searchsorted(self.bounds[:-1]), len(lines))

    def piece_of(self, lines: np.ndarray) -> np.ndarray:
        return np.arange(len(self.pieces)).repeat(self.per_piece(lines))

    def source_of(self, lines: np.ndarray) -> np.ndarray:
        return np.array([piece.source for piece in self.pieces])[self.piece_of(lines)]

    def require(self, ok: np.ndarray, lines: np.ndarray, cause: str, short: np.ndarray | None = None) -> None:
        """Refuse the first of `lines` that is not `ok`.

        Those marked `short` announce more than follows them, which at the end of a file means a cut.
        """
        if ok.all():
            return
        index, pieces = int(ok.argmin()), self.piece_of(lines)
        piece = self.pieces[pieces[index]]
        if short is not None and short[index] and piece.last and pieces[index] not in pieces[index + 1 :]:
            raise cut_off(piece.path, "in the middle of a receiver")
        raise self.error(lines[index], cause)

    def error(self, line: int, cause: str) -> InputError:
        start = int(self._edges[2 * self._first[line]])
        shown = b" ".join(self._text[start : start + SHOWN_BYTES].split(b"\n")[0].split())
        index = int(np.searchsorted(self._piece_starts, start, side="right")) - 1
        position = start - int(self._piece_starts[index])
        return self.pieces[index].error(position, f"the line that starts {repr(shown)[1:]} {cause}")

    def _fields(self, valid: pa.Buffer | None = None) -> pa.Array:
        """Fields and the gaps between them, by turns: a view of the text, so that nothing is copied."""
        offsets = self._edges if self._edges.size else np.zeros(1, np.int32)
        buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(self._text)]
        return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)

    def _parse_numbers(self) -> np.ndarray:
        is_number = np.zeros(len(self._edges), bool)
        is_number[::2] = True
        is_number[2 * self._first[self.width == 1]] = False
        fields = self._fields(bitmap(is_number))
        try:
            return np.frombuffer(fields.cast(pa.float64()).buffers()[1], np.float64, len(fields))
        except pa.ArrowInvalid:
            line = np.searchsorted(self._first, _first_non_number(fields) // 2, side="right") - 1
            raise self.error(int(line), "has a field that is not a number") from None


def bitmap(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _first_non_number(fields: pa.Array) -> int:
    low, high = 0, len(fields)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            fields[low:middle].cast(pa.float64())
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low
