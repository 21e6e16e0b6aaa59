"""Which files of an export to read, so that every link comes from exactly one source.

Paths are strings here: `Path` objects would be most of the cost of ten thousand small files.
"""

import itertools
import logging
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite import names
from pipeline_lib.formats.insite.names import BINARY, DATABASE, MIMO, POSITION_TABLES, RENAMED, TRIPLE, Pair

RAY_KINDS = ("paths", RENAMED, *TRIPLE, DATABASE, BINARY, MIMO)
GIVE_RAYS = "Give a .paths file, the .cir, .doa and .dod files, the X3D .sqlite database, or their folder"

log = logging.getLogger(__name__)


class Source(NamedTuple):
    kind: str  # "paths", "cir" (for the triple) or DATABASE
    path: str
    frame: int
    pair: Pair | None  # a database holds many
    beside: dict[str, str]  # the companions' paths, by kind
    databases: tuple[str, ...] = ()


class Export(NamedTuple):
    sources: list[Source]
    tx_sets: set[int]


class _Folder(NamedTuple):
    frame: int | None
    groups: dict[str, dict[str, str]]  # stem, then kind, to path

    def files(self, *kinds: str) -> list[str]:
        return [group[kind] for group in self.groups.values() for kind in kinds if kind in group]


def export_files(folder: Path) -> list[Path]:
    """Every file that reading `folder` may consult."""
    if not folder.is_dir():
        return [folder] if folder.is_file() else []
    return [Path(path) for found in _walk(folder) for path in found.files(*RAY_KINDS, *POSITION_TABLES)]


def find_export(path: Path, *, one_frame: bool = False) -> Export:
    """The sources in a file or folder, by frame and pair. `one_frame` ignores frame folders."""
    if path.is_file():
        return _single_file(path)
    if not path.is_dir():
        raise InputError(path, "no such file or folder", GIVE_RAYS)
    folders = list(_walk(path))
    with_rays = _frames_only([folder for folder in folders if folder.files(*RAY_KINDS)])
    sources = [source for folder in with_rays for source in _sources(folder)]
    if not sources:
        for table in (table for folder in folders for table in folder.files(*POSITION_TABLES)):
            raise _refusal(table, "table")
        raise InputError(path, "holds no Wireless InSite rays", GIVE_RAYS)
    if one_frame:
        sources = [source._replace(frame=0) for source in sources]
    sources.sort(key=lambda source: (source.frame, source.pair or ()))
    _refuse_repeats(sources)
    return Export(sources, {source.pair.tx_set for source in sources if source.pair})


def _walk(root: Path) -> Iterator[_Folder]:
    def fail(error: OSError) -> None:
        raise error

    top, outside = str(root), _folder_names(root)
    ancestors: list[os.stat_result] = []
    for folder, subfolders, files in os.walk(top, onerror=fail, followlinks=True):
        inside = [name for name in folder[len(top) :].split(os.sep) if name]  # noqa: PTH206
        status = os.stat(folder)  # noqa: PTH116
        ancestors[len(inside) :] = []
        if any(os.path.samestat(status, ancestor) for ancestor in ancestors):  # a loop of links
            subfolders.clear()
            continue
        ancestors.append(status)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if groups := _grouped(folder, files):
            yield _Folder(names.frame_of(outside, inside), groups)


def _folder_names(folder: Path) -> list[str]:
    return list(Path(os.path.normpath(folder.absolute())).parts)


def _grouped(folder: str, files: list[str]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = {}
    for name in sorted(files):
        if not name.startswith(".") and (known := names.classify(name)):
            kind, stem = known
            groups.setdefault(stem, {})[kind] = f"{folder}{os.sep}{name}"
    return groups


def _frames_only(folders: list[_Folder]) -> list[_Folder]:
    """Beside the frame folders there is often the project that they were copied from."""
    framed = [folder for folder in folders if folder.frame is not None]
    for folder in folders if framed else ():
        if folder.frame is None:
            log.warning("%s: left out, as it is in no frame folder", Path(folder.files(*RAY_KINDS)[0]).parent)
    return framed or folders


def _sources(folder: _Folder) -> Iterator[Source]:
    """A paths file, else the triple; the database only where the folder has neither."""
    frame, databases = folder.frame or 0, tuple(folder.files(DATABASE))
    texts, unreadable = [], []
    for stem, group in folder.groups.items():
        if path := group.get("paths") or group.get(RENAMED):
            texts.append(Source("paths", path, frame, names.pair_of(stem, path), group, databases))
        elif group.keys() >= {*TRIPLE}:
            texts.append(Source("cir", group["cir"], frame, names.pair_of(stem, group["cir"]), group))
        else:
            unreadable += [(kind, group) for kind in (BINARY, *TRIPLE) if kind in group]
    if databases and not texts:
        return (Source(DATABASE, database, frame, None, {}) for database in databases)
    for kind, group in unreadable:
        raise _refusal(group[kind], kind, group)
    if not texts:
        raise _refusal(folder.files(MIMO)[0], MIMO)
    return iter(texts)


def _single_file(path: Path) -> Export:
    kind, stem = names.classify(path.name) or (RENAMED, path.name)
    if kind == RENAMED:
        with path.open("rb") as file:
            kind = DATABASE if file.read(6) == b"SQLite" else RENAMED
    frame = names.frame_of(_folder_names(path.parent), []) or 0
    if kind == DATABASE:
        return Export([Source(DATABASE, str(path), frame, None, {})], set())
    folder = _Folder(frame, _grouped(str(path.parent), os.listdir(path.parent)))  # noqa: PTH208
    beside = folder.groups.get(stem, {})
    if kind in ("paths", RENAMED):
        pair = names.pair_of(stem, str(path))
        source = Source("paths", str(path), frame, pair, beside, tuple(folder.files(DATABASE)))
    elif kind in TRIPLE and beside.keys() >= {*TRIPLE}:
        pair = names.pair_of(stem, str(path))
        source = Source("cir", beside["cir"], frame, pair, beside)
    else:
        raise _refusal(str(path), kind, beside)
    project = stem[: stem.rfind(".t") + 1]
    siblings = (
        names.pair_of(other, group[kind])
        for other, group in folder.groups.items()
        if kind != RENAMED and kind in group and other.startswith(project)
    )
    return Export([source], {pair.tx_set, *(sibling.tx_set for sibling in siblings)})


def _refuse_repeats(sources: list[Source]) -> None:
    for first, second in itertools.pairwise(sources):
        if first.frame == second.frame and first.pair in (None, second.pair):
            raise InputError(
                second.path,
                f"covers the same frame and links as {first.path}",
                "Give one study at a time (a site parts them by `files.trajectories`); "
                "a time series needs a folder per frame, such as run00007",
            )


def _refusal(path: str, kind: str, beside: Collection[str] = ()) -> InputError:
    if kind == BINARY:
        return InputError(path, "is a binary p2m file", "Export as text, or give the X3D .sqlite database")
    if kind == MIMO:
        cause = "is InSite's MIMO output, for one pair of antenna elements"
        return InputError(path, cause, f"Trace with single antennas: Beamsight adds the arrays. {GIVE_RAYS}")
    if kind in TRIPLE:
        missing = " or ".join(f".{other}" for other in TRIPLE if other not in beside)
        return InputError(path, f"has no {missing} file beside it", GIVE_RAYS)
    if kind in ("table", *POSITION_TABLES):
        return InputError(path, "is a path-loss or power table, which holds no rays", GIVE_RAYS)
    return InputError(path, f"is InSite's {kind} output, which does not describe rays", GIVE_RAYS)
