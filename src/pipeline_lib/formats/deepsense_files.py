"""Which files make up a DeepSense 6G scenario, in each of its three forms. Light enough for planning."""

import csv
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_text import read_lines
from pipeline_lib.formats.file_patterns import find
from pipeline_lib.formats.site_description import DeepSense

# The names that each quantity goes by, the preferred first.
NAMES = {
    "powers": ("unit1_pwr_60ghz", "unit1_pwr"),
    "station": ("unit1_loc",),
    "vehicle": ("unit2_loc_cal", "unit2_loc"),
    "drive": ("seq_index",),
}
MATLAB_NAMES = {"powers": "real_beam_pwr", "vehicle": "ue_relative_pos"}


@dataclass(frozen=True)
class Download:
    """A CSV file whose cells lead to one text file per sample and quantity."""

    index: Path
    samples: dict[str, list[Path]]
    drives: list[int]

    def paths(self) -> list[Path]:
        return [self.index, *dict.fromkeys(path for paths in self.samples.values() for path in paths)]


@dataclass(frozen=True)
class Arrays:
    """One .npy or .mat file per quantity."""

    files: dict[str, Path]

    def paths(self) -> list[Path]:
        return list(self.files.values())


def scenario_files(folder: Path, choice: DeepSense) -> Download | Arrays:
    finders = {"arrays": _arrays, "download": _download, "matlab": _matlab}
    for form in [choice.form] if choice.form else finders:
        if found := finders[form](folder, choice.scenario):
            return found
    name = f"scenario{choice.scenario}"
    cause = f"holds no {choice.form or 'files'} of DeepSense scenario {choice.scenario}"
    raise InputError(folder, cause, f"Give the folder that holds {name}.csv or {name}_*.npy")


def _download(folder: Path, scenario: int) -> Download | None:
    # The archives unpack into one or two folders.
    patterns = (f"{'*/' * depth}scenario{scenario}{end}.csv" for depth in range(3) for end in ("", "_dev"))
    index = next((path for pattern in patterns for path in find(folder, pattern)), None)
    if index is None:
        return None
    try:
        rows = dict(enumerate(csv.DictReader(read_lines(index), restval=""), start=2))
    except csv.Error as error:
        raise InputError(index, f"is not CSV ({error})", "Download it again") from None
    first = next(iter(rows.values()), {})
    columns = {quantity: next(filter(first.get, names), "") for quantity, names in NAMES.items()}
    if missing := [NAMES[quantity][-1] for quantity, column in columns.items() if not column]:
        raise InputError(index, f"has no {', '.join(missing)}", "Use the scenario's CSV file as downloaded")
    drive_column = columns.pop("drive")
    for line, row in rows.items():
        if not re.fullmatch(r"[0-9]{1,9}", row[drive_column]):
            raise InputError(index, f"{drive_column} is not a whole number", "Download it again", line=line)
    samples = {
        quantity: [_sample_path(index, line, row[column]) for line, row in rows.items()]
        for quantity, column in columns.items()
    }
    return Download(index, samples, [int(row[drive_column]) for row in rows.values()])


def _sample_path(index: Path, line: int, cell: str) -> Path:
    relative = posixpath.normpath(cell.strip().replace("\\", "/"))
    if relative.split("/")[0] in ("", ".", "..") or ":" in relative or "\0" in relative:
        cause = f"{cell!r} is not a file inside the scenario's folder"
        raise InputError(index, cause, "Use the scenario's CSV file as downloaded", line=line)
    if not (path := index.parent / relative).is_file():
        raise InputError(index, f"names {relative}, which is missing", "Unpack the scenario again", line=line)
    return path


def _arrays(folder: Path, scenario: int) -> Arrays | None:
    paths = find(folder, f"scenario{scenario}_*.npy")
    if not paths:
        return None
    files = {}
    for quantity, names in NAMES.items():
        named = ([p for p in paths if re.fullmatch(rf"[^_]*_{name}(_[0-9-]+)?", p.stem)] for name in names)
        matches = next(filter(None, named), [])
        if len(matches) != 1:
            cause = f"holds {len(matches)} files named scenario{scenario}_{names[-1]}_*.npy"
            raise InputError(folder, cause, "Keep exactly one")
        files[quantity] = matches[0]
    return Arrays(files)


def _matlab(folder: Path, scenario: int) -> Arrays | None:
    files = {quantity: folder / f"{name}.mat" for quantity, name in MATLAB_NAMES.items()}
    # The published pair is scenario 1, and must not stand in for another.
    return Arrays(files) if scenario == 1 and all(path.is_file() for path in files.values()) else None
