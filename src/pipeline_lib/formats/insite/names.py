"""What the names of InSite's files and folders say."""

import re
from pathlib import Path
from typing import NamedTuple

TRIPLE = ("cir", "doa", "dod")
POSITION_TABLES = ("pl", "pg", "power")
DATABASE, BINARY, MIMO, RENAMED = "X3D database", "binary p2m", "MIMO CSV", "renamed p2m"
HEADER_BYTES = 1024

_TAG = re.compile(r"t(\d{1,9})_(\d{1,9})\.r(\d{1,9})")
_P2M = re.compile(r"(.*\.|)([a-z]+0?)\.(t\d+_\d+\.r\d+|[tr]\d+(?=\.p2m))(.*)\.p2m")
_MIMO = re.compile(r".*txset\d+.*rxset\d+.*\.csv")
_HEADER = re.compile(rb"Tx: (\d{1,9}) .*Point (\d{1,9})>.*\n.*Rx: (\d{1,9}) ")
_FRAME_FOLDER = re.compile(r"(run|frame|scene|snapshot|step|sim|t)?[ _-]?(\d{1,9})", re.IGNORECASE)


class Pair(NamedTuple):
    """One transmitter and one set of receivers: what a p2m file covers."""

    tx_set: int
    tx: int
    rx_set: int


UNNAMED_PAIR = Pair(1, 1, 2)


def classify(name: str) -> tuple[str, str] | None:
    """A file's kind, and the stem that it shares with its companions; None if it is not InSite's."""
    name = name.lower()
    if name.endswith(".p2m"):
        is_binary = name.endswith(".bin.p2m")
        match = _P2M.fullmatch(name.replace(".bin.p2m", ".p2m"))
        if match is None or not (match[1] or match[2] in ("paths", *TRIPLE, *POSITION_TABLES)):
            return BINARY if is_binary else RENAMED, name
        project, kind, tag, addition = match.groups()
        if is_binary:
            kind = BINARY if kind in ("paths", *TRIPLE) else f"binary {kind}"
        return kind, project + tag + addition
    if name.endswith(".sqlite"):
        return DATABASE, name
    return (MIMO, name) if _MIMO.fullmatch(name) else None


def pair_of(stem: str, path: str) -> Pair:
    """From the name or, if it was changed by hand, from the header that X3D 3.3 writes."""
    if tags := _TAG.findall(stem):
        tx, tx_set, rx_set = tags[-1]
    else:
        with Path(path).open("rb") as file:
            header = _HEADER.search(file.read(HEADER_BYTES))
        if header is None:
            return UNNAMED_PAIR
        tx_set, tx, rx_set = header.groups()
    return Pair(int(tx_set), int(tx), int(rx_set))


def frame_of(outside: list[str], inside: list[str]) -> int | None:
    """The number of the frame folder that holds a file, given the folder names down to it.

    `inside` are those below the path that the user gave. Above that only the file's two nearest folders
    count, and a bare number does not, since it may be a date or a trajectory.
    """
    names = (outside + inside)[-max(len(inside), 2) :]
    matches = [_FRAME_FOLDER.fullmatch(name) for name in reversed(names)]
    named = [match for match in matches if match and match[1]]
    bare = [match for match in matches[: len(inside)] if match]
    return next((int(match[2]) for match in named + bare), None)
