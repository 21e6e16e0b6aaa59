"""A codebook as a CSV or .npy matrix of complex weights, a row per element and a column per beam."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_text import read_lines
from pipeline_lib.radio.settings import MAX_BEAMS

MAX_BYTES = 64 << 20
LAYOUT = "Give a row per array element and a column per beam, with no header and no row numbers"


def read_codebook(path: Path, elements: int) -> NDArray[np.complex128]:
    """The weights, shape (elements, beams)."""
    if not path.is_file():
        raise InputError(
            path, "there is no such codebook file", "Correct codebook_file in the radio settings"
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is over the limit of {MAX_BYTES >> 20} MiB", "Use a smaller codebook")
    weights = _read_npy(path) if path.suffix.lower() == ".npy" else _read_csv(path)
    if weights.ndim != 2 or len(weights) != elements or not weights.size:
        raise InputError(path, f"its shape is {weights.shape}, but the array has {elements} elements", LAYOUT)
    if weights.shape[1] > MAX_BEAMS:
        raise InputError(path, f"it has more than the limit of {MAX_BEAMS} beams", "Use a smaller codebook")
    if not (usable := np.isfinite(weights).all(axis=0) & weights.any(axis=0)).all():
        raise InputError(
            path,
            f"beam {usable.argmin()} (from 0) is all zero or not finite",
            "Correct or remove that column",
        )
    return weights


def _read_npy(path: Path) -> NDArray[np.complex128]:
    try:
        return np.array(np.lib.format.open_memmap(path, mode="r")).astype(complex, casting="same_kind")
    except (ValueError, TypeError, SyntaxError) as error:
        raise InputError(
            path, f"it is not a NumPy array of numbers ({error})", "Save a complex matrix with numpy.save"
        ) from error


def _read_csv(path: Path) -> NDArray[np.complex128]:
    lines = [line.rstrip("\n") for line in read_lines(path)]
    numbered = [
        (number, line) for number, line in enumerate(lines, start=1) if not line.lstrip().startswith("#")
    ]
    delimiter = next((mark for mark in ";\t" if any(mark in line for _, line in numbered)), ",")
    rows: list[list[complex]] = []
    for number, line in numbered:
        try:
            cells = next(
                csv.reader([line.rstrip(f"{delimiter} ")], delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error as error:
            raise InputError(path, f"it is not CSV ({error})", LAYOUT, line=number) from error
        if not any(cells):
            continue
        if rows and len(cells) != len(rows[0]):
            raise InputError(
                path,
                f"this row has {len(cells)} weights and the first has {len(rows[0])}",
                LAYOUT,
                line=number,
            )
        rows.append([_weight(cell, path, number) for cell in cells])
    return np.array(rows, complex)


def _weight(cell: str, path: Path, line: int) -> complex:
    """Read 0.5-0.5j as Python writes it, or with i as MATLAB and Excel do; a decimal comma is allowed."""
    text = cell.strip().replace(" + ", "+").replace(" - ", "-").replace("i", "j").replace(",", ".")
    if text.startswith("(") and "j" not in text.lower():
        raise InputError(path, f"{cell[:40]!r} may be a negative number", "Write it with a sign", line=line)
    try:
        return complex(text)
    except ValueError:
        raise InputError(
            path, f"{cell[:40]!r} is not a complex number such as 0.5-0.5j", LAYOUT, line=line
        ) from None
