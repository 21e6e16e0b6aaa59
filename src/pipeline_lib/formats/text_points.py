"""Points as rows of text: XYZ files, and the bodies of ASCII PLY and PCD files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError

Points = NDArray[np.float64]
NumberedLine = tuple[int, str]

CHUNK_POINTS = 2**17
MAX_LINE_CHARACTERS = 2**16
BLANK_OR_COMMENT = re.compile(r'[\s,;"]*(#|//|$)')
STARTS_WITH_NUMBER = re.compile(r'[\s"]*[-+\N{MINUS SIGN}]?(\.?\d|nan\b|inf(inity)?\b)', re.IGNORECASE)


def read_xyz(path: Path) -> Iterator[Points]:
    """Read the columns that a heading names x, y and z, or else the first three."""
    with _open(path) as file:
        lines = _numbered_lines(path, file)
        heading = ""
        for number, line in lines:
            if STARTS_WITH_NUMBER.match(line):
                break
            if re.search(r"\w", line):
                heading = line
        else:
            return
        delimiter = next((mark for mark in ";\t," if mark in line.strip()), None)
        names = [re.sub(r"^\W+|[\W_].*", "", name) for name in heading.lower().lstrip("#/ ").split(delimiter)]
        columns = [names.index(axis) for axis in "xyz"] if set("xyz") <= set(names) else [0, 1, 2]
        rows = (row for row in chain([(number, line)], lines) if not BLANK_OR_COMMENT.match(row[1]))
        while chunk := list(islice(rows, CHUNK_POINTS)):
            yield _parse(path, chunk, columns, delimiter)


def read_counted_rows(path: Path, header_lines: int, names: Sequence[str], count: int) -> Iterator[Points]:
    """Read exactly `count` rows, whose columns are `names`, after a header."""
    if not set("xyz") <= set(names):
        raise InputError(path, "the points have no x, y and z fields", "Export the scan with its coordinates")
    columns = [names.index(axis) for axis in "xyz"]
    found, last_line = 0, "\n"
    with _open(path) as file:
        body = islice(_numbered_lines(path, file), header_lines, None)
        rows = islice((row for row in body if row[1].strip()), count)
        while chunk := list(islice(rows, CHUNK_POINTS)):
            found, last_line = found + len(chunk), chunk[-1][1]
            if last_line.endswith("\n"):
                yield _parse(path, chunk, columns, None)
    whole = found - (not last_line.endswith("\n"))  # the last number may have lost digits
    if whole < count:
        cause = f"the scan is cut short: {whole} of its {count} rows are there and end in a line break"
        raise InputError(path, cause, "Copy or export the scan again")


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _numbered_lines(path: Path, file: TextIO) -> Iterator[NumberedLine]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), start=1):
        if len(line) == MAX_LINE_CHARACTERS or "\0" in line:
            raise InputError(path, "this is not UTF-8 text with a point per line", "Save it so", line=number)
        yield number, line


def _parse(path: Path, rows: list[NumberedLine], columns: list[int], delimiter: str | None) -> Points:
    def load(lines: Iterable[str]) -> Points:
        return np.loadtxt(lines, usecols=columns, delimiter=delimiter, quotechar='"', ndmin=2)

    try:
        return load(line for _, line in rows)
    except ValueError:
        for number, line in rows:
            try:
                load([line])
            except ValueError:
                cause = f"{line.strip()[:80]!r} is not a whole point"
                remedy = "Give x, y and z on every line, with decimal points and no thousands separators"
                raise InputError(path, cause, remedy, line=number) from None
        raise
