"""Tables with a `frame` column, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from math import inf, isfinite, isinf, nan
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_text import read_lines
from pipeline_lib.formats.reporting import Report, refuse

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ";\t,| "
MAX_TITLE_LINES = 50
MAX_WHOLE_NUMBER = 999_999_999
SAMPLED_CELLS = 20_000
FRAME_NAMES = ("frame", "frames", "frameno", "framenr", "framenumber", "frameid", "frameidx", "frameindex")
BLANKS = ("", "-", "na", "n/a", "#n/a", "null", "none")
UNITS = "mm|cm|km|m|ft|meters|metres|deg|degrees|rad|radians|dbm|dbw|db|mw|w|lin|linear"
UNIT_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")
UNIT_AS_SUFFIX = re.compile(rf"[\W_]({UNITS})$")
COMMENT = re.compile(r"#(\s|$)")  # not `#REF!`, which is a spreadsheet's error
COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
MARKED_NUMBER = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Column:
    """A header such as `Pos X (mm)` has the name `posx` and the unit `mm`."""

    index: int
    header: str
    name: str
    unit: str


@dataclass(frozen=True)
class CsvTable:
    """Holds the text and parses it on each request, which takes far less memory than a string per cell."""

    path: Path
    text: list[str]
    header_line: int
    separator: str
    columns: list[Column]

    def column(self, names: Collection[str]) -> Column | None:
        found = [column for column in self.columns if column.name in names]
        if len(found) > 1:
            cause = f"the columns `{found[0].header}` and `{found[1].header}` mean the same"
            raise self.error(cause, "Remove or rename one")
        return found[0] if found else None

    def frames(self) -> NDArray[np.int64]:
        return self.whole_numbers(next(filter(None, [self.column(FRAME_NAMES)])))

    def texts(self, column: Column) -> list[str]:
        return [cells[column.index] for _, cells in self._rows()]

    def numbers(self, columns: Sequence[Column], *, blanks: bool = False) -> NDArray[np.float64]:
        """Shape (rows, columns). Blank cells, if allowed, are NaN."""
        rows = (self._row_numbers(line, columns, cells) for line, cells in self._rows())
        numbers = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(columns))
        if not blanks and np.isnan(numbers).any():
            row, place = np.argwhere(np.isnan(numbers))[0]
            raise self.error(f"`{columns[place].header}` has no value", "Fill it in, or remove the row", row)
        return numbers

    def whole_numbers(self, column: Column, *, blanks: bool = False) -> NDArray[np.int64]:
        """Numbers from 0 up. Blank cells, if allowed, are -1."""
        numbers = self.numbers([column], blanks=blanks)[:, 0]
        wrong = (numbers < 0) | (numbers > MAX_WHOLE_NUMBER) | (numbers % 1 > 0)
        if wrong.any():
            cause = f"`{column.header}` is {self.texts(column)[wrong.argmax()]}"
            raise self.error(cause, f"Use whole numbers from 0 to {MAX_WHOLE_NUMBER}", wrong.argmax())
        return np.nan_to_num(numbers, nan=-1).astype(np.int64)

    def distinct_rows(self, keys: NDArray[np.int64], what: str, report: Report = refuse) -> NDArray[np.intp]:
        """The first row of each key, in key order. `keys` has a row for each row, with the frame first."""
        _, firsts, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        earlier = firsts[inverse.ravel()]
        if len(repeats := np.flatnonzero(earlier != np.arange(len(keys)))):
            row = repeats[0]
            cause = f"frame {keys[row, 0]} is a duplicate of line {self._line(earlier[row])}"
            others = f" (the first of {len(repeats)} duplicates)" if len(repeats) > 1 else ""
            report(self.error(cause + others, f"Keep one row per {what}", row))
        return firsts

    def error(self, cause: str, remedy: str, row: int | np.integer | None = None) -> InputError:
        """About a row or, by default, the header."""
        return InputError(self.path, cause, remedy, line=self.header_line if row is None else self._line(row))

    def _line(self, row: int | np.integer) -> int:
        return next(islice(self._rows(), int(row), None))[0]

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        header = [column.header for column in self.columns]
        width = max(column.index for column in self.columns if column.header) + 1
        reader = _reader(self.text[self.header_line :], self.separator)
        try:
            for raw_cells in reader:
                line, cells = self.header_line + reader.line_num, list(map(str.strip, raw_cells))
                if not any(cells) or COMMENT.match(cells[0]) or cells == header:
                    continue
                if len(cells) < width or any(cells[len(header) :]):
                    cause = f"has {len(cells)} cells where the header has {width}"
                    remedy = "Mend or remove the line; decimal commas need semicolons between the cells"
                    raise InputError(self.path, cause, remedy, line=line)
                yield line, cells
        except csv.Error as error:
            line = self.header_line + reader.line_num
            raise InputError(self.path, f"is not CSV ({error})", "Check its quotes", line=line) from None

    @cached_property
    def _decimal_mark(self) -> str:
        """Numbers like 1,234 prove nothing. Failing others, semicolons stand for a decimal-comma locale."""
        cells = (cell for _, cells in self._rows() for cell in cells)
        marked = filter(None, map(MARKED_NUMBER.fullmatch, islice(cells, SAMPLED_CELLS)))
        marks = [match[1] for match in marked if not COULD_BE_THOUSANDS.fullmatch(match[0])]
        if not marks:
            return "," if self.separator == ";" else "."
        return max(".,", key=marks.count)

    def _row_numbers(self, line: int, columns: Sequence[Column], cells: list[str]) -> list[float]:
        """A row of plain numbers takes a short cut, since a sweep table has millions."""
        chosen = [cells[column.index] for column in columns]
        if self._decimal_mark == "." and "_" not in "".join(chosen):
            with suppress(ValueError):
                if isfinite(sum(numbers := list(map(float, chosen)))):
                    return numbers
        return [self._number(line, column, cell) for column, cell in zip(columns, chosen, strict=True)]

    def _number(self, line: int, column: Column, cell: str) -> float:
        mark = self._decimal_mark
        if ("," if mark == "." else ".") in cell:
            cause = f"`{column.header}` is {cell!r:.40}, but the table's decimal mark seems to be {mark!r}"
            raise InputError(self.path, cause, "Use that mark alone, with no thousands separator", line=line)
        try:
            number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?"))
        except ValueError:
            number = nan if cell.lower() in BLANKS else inf
        if isinf(number):
            cause = f"`{column.header}` is {cell!r:.40}, which is not a finite number"
            raise InputError(
                self.path, cause, "Keep plain numbers under the header, and units in it", line=line
            )
        return number


def read_csv_table(path: Path) -> CsvTable:
    """The table under the line that names a `frame` column, however its cells are separated."""
    text = read_lines(path)
    candidates = (
        CsvTable(path, text, line, separator, _columns(content, separator))
        for line, content in enumerate(text[: MAX_TITLE_LINES + 1], start=1)
        for separator in SEPARATORS
    )
    with_frame = (table for table in candidates if any(each.name in FRAME_NAMES for each in table.columns))
    table = max(with_frame, key=_likeness_to_header, default=None)
    if table is None:
        raise InputError(
            path, "has no header line with a `frame` column", "Add one, and save it as CSV UTF-8"
        )
    if (first := next(table._rows(), None)) is None:
        raise table.error("has a header and no rows", "Fill it in, or remove the file")
    if not re.search(r"\d", "".join(first[1])):
        raise table.error("seems to be a second header row", "Put units in the header, as in x_mm", 0)
    return table


def _likeness_to_header(table: CsvTable) -> tuple[bool, int]:
    """A title may hold the word `frame` too, but in a sentence or in fewer cells."""
    named = sum(bool(column.name) for column in table.columns)
    return table.separator != " " and named > 1, named


def _columns(content: str, separator: str) -> list[Column]:
    try:
        headers = next(_reader([content.lstrip("# ")], separator), [])
    except csv.Error:
        return []
    return [_column(index, header.strip()) for index, header in enumerate(headers)]


def _column(index: int, header: str) -> Column:
    text = header.lower().replace("°", " deg").strip()
    unit = UNIT_IN_BRACKETS.search(text) or UNIT_AS_SUFFIX.search(text)
    if unit is None or unit[1].isdigit():  # `power[3]` is a beam's number
        return Column(index, header, re.sub(r"[\W_]", "", text), "")
    return Column(index, header, re.sub(r"[\W_]", "", text[: unit.start()]), unit[1].strip())


def _reader(lines: list[str], separator: str) -> "Reader":
    if separator == " ":
        lines = [line.strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
