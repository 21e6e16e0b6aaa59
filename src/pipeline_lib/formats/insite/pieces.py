"""p2m files as pieces of bounded size: large files are split and small ones batched."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from pipeline_lib.errors import InputError

BATCH_BYTES = 1 << 20
MAX_PIECE_BYTES = 32 << 20
EXPORT_AGAIN = "Copy the file again, or export it again from InSite"

_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:#[^\n]*+|\r)?\n)*+")
_COUNT = re.compile(rb"[ \t]*+(\d{1,9})[ \t\r]*\n")
_TABLE_ROW = re.compile(rb"[ \t]*+\d+(?:[ \t]++[-+.\deE]++){5,}[ \t\r]*\n")
_RECEIVER = re.compile(rb"^[ \t]*+(\d{1,9})[ \t]++[1-9]\d*+[ \t\r]*+\n", re.MULTILINE)
_LAST_RECEIVER = re.compile(rb".*\n(?=" + _RECEIVER.pattern + rb")", re.MULTILINE | re.DOTALL)


class Piece(NamedTuple):
    """Whole lines of one file. In a file of paths they are whole receivers, one at least with a path."""

    source: int
    path: str
    offset: int  # of `text` in the file
    text: bytes
    receivers: range
    last: bool

    def error(self, position: int, cause: str) -> InputError:
        line, left = 1, self.offset + position
        with _open(self.path) as file:
            while block := file.read(min(left, BATCH_BYTES)):
                line, left = line + block.count(b"\n"), left - len(block)
        return InputError(self.path, cause, EXPORT_AGAIN, line=line)


def cut_off(path: str, where: str) -> InputError:
    return InputError(path, f"is cut off (truncated) {where}", EXPORT_AGAIN)


def batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece.text)
        if size >= BATCH_BYTES or not piece.last:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def receiver_pieces(source: int, path: str) -> Iterator[Piece]:
    """A paths, cir, doa or dod file, after its count of receivers."""
    with _open(path) as file:
        text, start = _first_block(file, path)
        count = _COUNT.match(text, start)
        if count is None:
            raise _no_count(path, text, start)
        first = 1
        for offset, body, rest in _split(file, path, text, count.end(), _last_receiver):
            stop = int(rest.split(None, 1)[0]) if rest else int(count[1]) + 1
            yield Piece(source, path, offset, body, range(first, stop), not rest)
            first = stop


def table_pieces(source: int, path: str) -> Iterator[Piece]:
    """A pl, pg or power file, which does not say how many receivers it lists."""
    with _open(path) as file:
        text, start = _first_block(file, path)
        for offset, body, rest in _split(file, path, text, start, lambda text: text.rfind(b"\n", 0, -1) + 1):
            yield Piece(source, path, offset, body, range(0), not rest)


def _open(path: str) -> BinaryIO:
    return open(path, "rb")  # noqa: PTH123


def _first_block(file: BinaryIO, path: str) -> tuple[bytes, int]:
    """The start of the file, and where its comments end."""
    text = _read(file, path, BATCH_BYTES)
    comments = _COMMENTS.match(text)
    assert comments  # the pattern matches the empty string
    return text, comments.end()


def _read(file: BinaryIO, path: str, size: int) -> bytes:
    left = os.fstat(file.fileno()).st_size - file.tell()
    text = file.read(min(size, max(left, 0)))  # Python allocates all that is asked for
    if b"\0" in text:
        cause = "is not plain text: it is binary, UTF-16 or damaged"
        raise InputError(path, cause, "Give a text p2m file as InSite wrote it")
    return text


def _split(
    file: BinaryIO, path: str, text: bytes, offset: int, find_cut: Callable[[bytes], int]
) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each piece's offset and text, and what has been read beyond it: nothing after the last."""
    at_end, text = len(text) < BATCH_BYTES, text[offset:]
    while not at_end:
        if cut := find_cut(text):
            yield offset, text[:cut], text[cut:]
            offset, text = offset + cut, text[cut:]
        elif len(text) > MAX_PIECE_BYTES:
            cause = f"has over {MAX_PIECE_BYTES >> 20} MB between one receiver with paths and the next"
            raise InputError(path, cause, "Export fewer paths per receiver, or smaller receiver sets")
        size = max(BATCH_BYTES, len(text))
        more = _read(file, path, size)
        at_end, text = len(more) < size, text + more
    # InSite ends every line, and without the line break a shortened number would pass for a whole one.
    if text.rstrip(b" \t")[-1:] not in (b"", b"\n"):
        raise cut_off(path, "in its last line, which has no line break")
    yield offset, text, b""


def _last_receiver(text: bytes) -> int:
    first = _RECEIVER.search(text)
    last = first and _LAST_RECEIVER.match(text, first.end())
    return last.end() if last else 0


def _no_count(path: str, text: bytes, start: int) -> InputError:
    remedy = "Give the .paths file of the study"
    if _TABLE_ROW.match(text, start):
        return InputError(path, "is a path-loss, power or MIMO table, not a list of rays by receiver", remedy)
    if b"\n" not in text[start:] and b"\r" not in text[start:-1] and len(text) < BATCH_BYTES:
        return cut_off(path, "before its first receiver" if text else "at its start: the file is empty")
    cause = "is not an InSite paths file: the number of receivers should come first"
    return InputError(path, cause, remedy, line=text.count(b"\n", 0, start) + 1)
