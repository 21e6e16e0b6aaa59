"""Find files by patterns such as `images/{camera}/{frame}.*`."""

import os
import re
from functools import cache
from pathlib import Path

PLACEHOLDER = re.compile(r"(\*+|\{[^{}]*\})")
EXPRESSIONS = {"{camera}": r"(?P<camera>.+?)", "{frame}": r"(?<![0-9])(?P<frame>[0-9]{1,9})(?![0-9])"}


def find(folder: Path, pattern: str) -> list[tuple[Path, dict[str, str]]]:
    """Each path that fits, with what its placeholders stand for. An empty pattern fits nothing.

    Letter case is ignored, and so are hidden files and folders.
    """
    found: list[tuple[Path, dict[str, str]]] = [(folder, {})] if pattern else []
    for part in filter(None, pattern.split("/")):
        if part in (".", ".."):
            found = [(path / part, fields) for path, fields in found]
            continue
        fits = _compiled(part).fullmatch
        found = [
            (path / name, fields | match.groupdict())
            for path, fields in found
            for name in _visible_names(path)
            if (match := fits(name)) and _agree(fields, match)
        ]
    return found


def _agree(fields: dict[str, str], match: re.Match[str]) -> bool:
    """A placeholder used at two levels, as in `{camera}/{camera}_{frame}.png`, has one value."""
    return all(match[name] == value for name, value in fields.items() if name in match.re.groupindex)


def _visible_names(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if not entry.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


@cache
def _compiled(part: str) -> re.Pattern[str]:
    pieces = PLACEHOLDER.split(part)
    expression = "".join(
        ".*" if piece.startswith("*") else EXPRESSIONS.get(piece, re.escape(piece)) for piece in pieces
    )
    return re.compile(expression, re.IGNORECASE)
