"""Find files by patterns such as `images/{camera}/{frame}.*`.

Letter case is ignored, and so are hidden files and folders. An empty pattern fits nothing.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pipeline_lib.errors import InputError

PLACEHOLDER = re.compile(r"(\*+|\{[^{}]*\})")
EXPRESSIONS = {"{camera}": r"(?P<camera>.+?)", "{frame}": r"(?<![0-9])(?P<frame>[0-9]{1,9})(?![0-9])"}

Fields = dict[str, str]


def find(folder: Path, pattern: str) -> list[Path]:
    return [Path(path) for path, _ in matches(folder, pattern)]


def matches(folder: Path, pattern: str) -> list[tuple[str, Fields]]:
    """Each path that fits, with what its placeholders stand for. `Path` objects would double the cost."""
    found: list[tuple[str, Fields]] = [(str(folder), {})] if pattern else []
    for part in pattern.split("/"):
        if part not in ("", "."):
            found = [child for path, fields in found for child in _children(path, part, fields)]
    return found


def _children(folder: str, part: str, fields: Fields) -> list[tuple[str, Fields]]:
    if part == "..":
        return [(f"{folder}/..", fields)]
    expression = "".join(_expression(piece, fields) for piece in PLACEHOLDER.split(part))
    fitting = filter(None, map(re.compile(expression, re.IGNORECASE).fullmatch, _visible_names(folder)))
    return [(f"{folder}/{match.string}", fields | match.groupdict()) for match in fitting]


def _expression(piece: str, fields: Fields) -> str:
    """A placeholder used at two levels, as in `{camera}/{camera}_{frame}.png`, has one value."""
    if piece == "{camera}" and "camera" in fields:
        return re.escape(fields["camera"])
    if piece == "{frame}" and "frame" in fields:
        return rf"(?<![0-9])0*{int(fields['frame'])}(?![0-9])"
    return ".*" if piece.startswith("*") else EXPRESSIONS.get(piece, re.escape(piece))


def _visible_names(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InputError(folder, f"cannot be listed ({error.strerror})", "Check its permissions") from None


def in_natural_order(names: Iterable[str]) -> list[str]:
    """With run2 before run10."""
    return sorted(names, key=lambda name: (re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name))
