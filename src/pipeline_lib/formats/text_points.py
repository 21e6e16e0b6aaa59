"""Points as rows of text: XYZ files, and the bodies of ASCII PLY and PCD files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError

Points = NDArray[np.float64]
Block = tuple[int, list[str]]  # the number of its first line, and its lines

BLOCK_CHARACTERS = 2**21
MAX_LINE_CHARACTERS = 2**16
BLANK_OR_COMMENT = re.compile(r'[\s,;"]*(#|//|$)')
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
AXIS_NAME = re.compile(r"\W*([xyz])(?:[_ ]\w{1,2})?\W*")  # x, //X, x_m
BRACKETED = re.compile(r"\(.*?\)|\[.*?\]")


def read_xyz(path: Path) -> Iterator[Points]:
    """Read the columns that a heading names x, y and z, or else the first three."""
    blocks = _blocks(path)
    _, lines = next(blocks, (1, []))
    first = next((row for row, line in enumerate(lines) if _holds_numbers(line)), None)
    if first is None:
        raise InputError(path, "there are no rows of numbers", "Give x, y and z on each line")
    delimiter = _delimiter(lines[first])
    columns = _axis_columns(path, lines[:first], len(lines[first].split(delimiter)), delimiter)
    for block in chain([(first + 1, lines[first:])], blocks):
        yield _parse(path, block, columns, delimiter)


def read_counted_rows(path: Path, header_lines: int, names: Sequence[str], count: int) -> Iterator[Points]:
    """Read exactly `count` rows, whose columns are `names`, after a header."""
    columns = [names.index(axis) for axis in "xyz"]
    found = 0
    for number, lines in _blocks(path):
        lines = lines[:-1]  # what follows the last line break may have lost digits
        start = max(header_lines + 1 - number, 0)
        while found < count and (rows := lines[start : start + count - found]):
            points = _parse(path, (number + start, rows), columns, None)
            found, start = found + len(points), start + len(rows)
            yield points
        if found == count:
            return
    cause = f"the scan is cut short: {found} of its {count} rows are there and end in a line break"
    raise InputError(path, cause, "Copy or export the scan again")


def _blocks(path: Path) -> Iterator[Block]:
    """The last of a block's lines is what follows its last line break, which is usually nothing."""
    number = 1
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while text := file.read(BLOCK_CHARACTERS) + file.readline(MAX_LINE_CHARACTERS):
            lines = text.split("\n")
            if "\0" in text or max(map(len, lines)) >= MAX_LINE_CHARACTERS:
                raise InputError(path, "this is not UTF-8 text with a point per line", "Save it so")
            yield number, lines
            number += len(lines) - 1


def _delimiter(line: str) -> str | None:
    return next((mark for mark in ";\t|," if mark in line.strip()), None)


def _holds_numbers(line: str) -> bool:
    """Whether this is a row of points, which may start with a name, rather than a title."""
    numbers = [bool(NUMBER.fullmatch(word)) for word in re.findall(r'[^\s,;|"]+', line)]
    return not BLANK_OR_COMMENT.match(line) and (sum(numbers) >= 3 or sum(numbers) > len(numbers) / 2)


def _axis_columns(path: Path, headings: list[str], width: int, delimiter: str | None) -> list[int]:
    unnamed = None
    for number, heading in reversed(list(enumerate(headings, start=1))):
        names = BRACKETED.sub("", heading.lower()).lstrip("#/ ").split(delimiter)
        axes = [match and match[1] for match in map(AXIS_NAME.fullmatch, names)]
        if len(names) == width and set("xyz") <= set(axes):
            return [axes.index(axis) for axis in "xyz"]
        if len(names) == width and sum(bool(name.strip()) for name in names) > 3 and heading[0] != "#":
            unnamed = number
    if unnamed:
        cause = "the heading does not say which columns are x, y and z"
        raise InputError(path, cause, "Name them so", line=unnamed)
    return [0, 1, 2]


def _parse(path: Path, block: Block, columns: list[int], delimiter: str | None) -> Points:
    def load(lines: list[str]) -> Points:
        if not any(map(str.strip, lines)):
            return np.empty((0, 3))
        return np.loadtxt(lines, usecols=columns, delimiter=delimiter, quotechar='"', comments=None, ndmin=2)

    first, lines = block
    with suppress(ValueError):
        return load(lines)
    rows = {number: line for number, line in enumerate(lines, first) if not BLANK_OR_COMMENT.match(line)}
    try:
        return load(list(rows.values()))
    except ValueError:
        for number, line in rows.items():
            try:
                load([line])
            except ValueError:
                cause = f"{line.strip()[:80]!r} is not a whole point"
                remedy = "Give x, y and z on every line, with decimal points and no thousands separators"
                raise InputError(path, cause, remedy, line=number) from None
        raise
