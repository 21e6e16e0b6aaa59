"""Files that a pattern was meant to find. Missed ones would leave a model without an input, unnoticed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pipeline_lib.errors import InputError
from pipeline_lib.formats.file_patterns import find
from pipeline_lib.formats.raw_site import IMAGE_SUFFIXES, RawSite
from pipeline_lib.formats.scans import READERS
from pipeline_lib.sites.wording import listed

SEARCH_DEPTH = 3
MIN_SEQUENCE = 5  # fewer numbered images are taken for figures
SCAN_SUFFIXES = set(READERS) - {".txt", ".csv"}
WORKBOOK_SUFFIXES = {".xlsx", ".xls", ".ods"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES}


def pattern_problems(site: RawSite, holders: Mapping[str, list[str]]) -> Iterator[InputError]:
    """`holders` names, for each key of `files`, the trajectories in which it found something."""
    files, names = site.description.files, site.trajectory_names()
    for key, having in holders.items():
        pattern = getattr(files, key)
        if not pattern or site.description.deepsense:
            continue
        none_there = f"or set it to '' if there {'is' if key == 'scan' else 'are'} none"
        if having:
            lacking = [name for name in names if name not in having]
            if lacking and key in ("positions", "images") and not site.description.allow_gaps:
                cause = f"no file fits `{pattern}` in {listed(lacking)}, unlike in {having[0]}"
                yield InputError(site.folder, cause, f"Add the {key}, or set `allow_gaps: true`")
        elif stray := _stray(site, key):
            example, suggestion = stray
            cause = f"no file fits `{pattern}`, yet there is {example}"
            yield InputError(site.folder, cause, f"Set `files.{key}` to {suggestion}, {none_there}")
        elif files.is_chosen(key):
            yield InputError(site.folder, f"no file fits `{pattern}`", f"Correct `files.{key}`, {none_there}")


def _stray(site: RawSite, key: str) -> tuple[str, str] | None:
    """A file that looks like one of this kind, and what would find it."""
    folder = site.folder if key == "scan" else site.trajectory(site.trajectory_names()[0]).folder
    if key in ("images", "masks"):
        return _sequence(
            [path for path in _images_below(folder) if ("mask" in path.lower()) == (key == "masks")]
        )
    pattern, suffixes = ("*.*", SCAN_SUFFIXES) if key == "scan" else (f"*{key[:-1]}*.*", TABLE_SUFFIXES)
    for path in find(folder, pattern):
        if path.suffix.lower() in suffixes:
            return (
                path.name,
                "a copy saved as CSV" if path.suffix.lower() in WORKBOOK_SUFFIXES else "that name",
            )
    return None


def _images_below(top: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top, followlinks=True):
        inside = Path(folder).relative_to(top).parts
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and len(inside) < SEARCH_DEPTH)
        for name in sorted(names):
            if name[0] != "." and name.lower().endswith(IMAGE_SUFFIXES):
                yield "/".join([*inside, name])


def _sequence(paths: list[str]) -> tuple[str, str] | None:
    """The longest run of paths that differ in one number."""
    runs = defaultdict(list)
    for path in paths:
        for number in re.finditer("[0-9]+", path):
            runs[path[: number.start()] + "{frame}" + path[number.end() :]].append(path)
    pattern = max(runs, key=lambda each: len(runs[each]), default="")
    if len(runs[pattern]) < MIN_SEQUENCE:
        return None
    return runs[pattern][0], f"'{pattern}', with {{camera}} for the camera's name if there are several"
