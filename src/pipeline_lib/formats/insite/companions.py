"""What a source lacks, taken from the files beside it once they prove to be of the same run."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.database import open_database
from pipeline_lib.formats.insite.discovery import Source
from pipeline_lib.formats.insite.listing import Listing, joined, ranks
from pipeline_lib.formats.insite.names import POSITION_TABLES
from pipeline_lib.formats.insite.p2m import read_p2m, read_position_tables
from pipeline_lib.formats.insite.pieces import EXPORT_AGAIN, cut_off

# Text keeps five or six digits.
RELATIVE_TOLERANCE, TOLERANCE_DB, TOLERANCE_DEG, TOLERANCE_M = 1e-4, 0.002, 0.01, 0.01

log = logging.getLogger(__name__)


class Companions:
    """Each `add_` method fills in a listing in place."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._read = lru_cache(maxsize=3)(_read)  # a large file comes back batch after batch

    def add_angles(self, listing: Listing) -> None:
        for kind in ("doa", "dod"):
            if not (files := self._beside(listing.source, kind)):
                continue
            other = self._read(kind, files)
            rows, strangers = _same_paths(listing, other)
            for source in (self._sources[index] for index in strangers):
                raise InputError(source.beside[kind], f"lists other paths than {source.path}", EXPORT_AGAIN)
            listing.values.update(
                {name: other.values[name][rows] for name in other.values.keys() - listing.values}
            )

    def add_phase(self, listing: Listing) -> None:
        phase_deg = listing.values["phase_deg"]
        if not np.isnan(phase_deg).any():
            return
        path_source = listing.per_path(listing.source)
        if files := self._beside(path_source[np.isnan(phase_deg)], "cir"):
            cir = self._read("cir", files)
            rows, strangers = _same_paths(listing, cir)
            wanted = np.isin(path_source, [index for index, _ in files if index not in strangers])
            phase_deg[wanted] = cir.values["phase_deg"][rows[wanted]]
            for index, path in files:
                if index in strangers:
                    self._report_stale(index, path, "phases")
        for index in _distinct(path_source[np.isnan(phase_deg)]):
            if self._sources[index].databases:
                self._add_database_phase(listing, index)

    def add_positions(self, listing: Listing) -> None:
        unplaced = np.isnan(listing.rx_m[:, 0])
        files = {index: path for index in _distinct(listing.source[unplaced]) if (path := self._table(index))}
        if not files:
            return
        table = self._read("table", tuple(files.items()))
        found, places = listing.find_links(table)
        for index in _distinct(listing.source[~found]):
            if index in files:
                raise cut_off(files[index], f"or stale: it lacks receivers of {self._sources[index].path}")
        table_m = table.rx_m[places]
        moved = np.abs(listing.rx_m[found] - table_m) > TOLERANCE_M + RELATIVE_TOLERANCE * np.abs(table_m)
        stale = _distinct(listing.source[found][moved.any(axis=1)])
        for index in stale:
            self._report_stale(index, files[index], "positions")
        wanted = found & unplaced & ~np.isin(listing.source, stale)
        listing.rx_m[wanted] = table_m[wanted[found]]

    def _add_database_phase(self, listing: Listing, index: int) -> None:
        source, own = self._sources[index], listing.source == index
        rx, wanted = listing.rx[own], np.flatnonzero(listing.per_path(own))
        for path in source.databases:
            with open_database(path) as database:
                pairs = [pair for pair in database.pairs if pair == source.pair]
                parts = [part for pair in pairs for part in database.read(index, pair, int(rx[0]), len(rx))]
            if parts and (rows := _find_paths(listing, wanted, other := joined(parts))) is not None:
                listing.values["phase_deg"][wanted] = other.values["phase_deg"][rows]
                return
        self._report_stale(index, ", ".join(source.databases), "phases")

    def _beside(self, indices: np.ndarray, kind: str) -> tuple[tuple[int, str], ...]:
        return tuple((i, path) for i in _distinct(indices) if (path := self._sources[i].beside.get(kind)))

    def _table(self, index: int) -> str | None:
        beside = self._sources[index].beside
        tables = (beside[kind] for kind in POSITION_TABLES if kind in beside)
        return next((path for path in tables if Path(path).stat().st_size), None)  # InSite leaves some empty

    def _report_stale(self, index: int, path: str, what: str) -> None:
        log.warning(
            "%s: is from another run than %s, so its %s are not used", path, self._sources[index].path, what
        )


def _read(kind: str, files: tuple[tuple[int, str], ...]) -> Listing:
    return joined(read_position_tables(files) if kind == "table" else read_p2m(kind, files))


def _distinct(indices: np.ndarray) -> list[int]:
    """`indices` are sorted."""
    return [*indices[:1].tolist(), *indices[1:][indices[1:] > indices[:-1]].tolist()]


def _spans(listing: Listing, other: Listing) -> tuple[np.ndarray, np.ndarray]:
    """Each link's first row in `other`, and its number of paths there (-1 if it is missing)."""
    found, places = listing.find_links(other)
    first, count = np.zeros_like(listing.paths), np.full_like(listing.paths, -1)
    first[found], count[found] = (np.cumsum(other.paths) - other.paths)[places], other.paths[places]
    return first, count


def _same_paths(listing: Listing, other: Listing) -> tuple[np.ndarray, set[int]]:
    """Each path's row in `other`, and the sources for which `other` does not list the very same paths."""
    first, count = _spans(listing, other)
    rows = listing.per_path(first) + ranks(listing.paths)
    paths = np.flatnonzero(listing.per_path(count == listing.paths))
    differing = paths[~_agree(listing, paths, other, rows[paths])]
    miscounted = listing.source[count != listing.paths]
    return rows, {*_distinct(miscounted), *_distinct(listing.per_path(listing.source)[differing])}


def _find_paths(listing: Listing, paths: np.ndarray, other: Listing) -> np.ndarray | None:
    """The rows of `paths` in `other`, which may hold more and order equal powers differently."""
    first, count = (listing.per_path(per_link)[paths] for per_link in _spans(listing, other))
    rank = ranks(listing.paths)[paths]
    if (rank >= count).any():
        return None
    rows = first + rank
    for path in np.flatnonzero(~_agree(listing, paths, other, rows)):
        candidates = first[path] + np.arange(count[path])
        matches = candidates[_agree(listing, paths[path], other, candidates)]
        if not matches.size:
            return None
        rows[path] = matches[0]
    return rows


def _agree(listing: Listing, paths: np.ndarray, other: Listing, rows: np.ndarray) -> np.ndarray:
    agree = np.ones(len(rows), bool)
    for name in listing.values.keys() & other.values.keys() - {"phase_deg"}:
        theirs = other.values[name][rows]
        error = listing.values[name][paths] - theirs
        if name == "delay_s":
            agree &= np.abs(error) <= RELATIVE_TOLERANCE * theirs
        elif name == "power_dbm":
            agree &= np.abs(error) <= TOLERANCE_DB
        else:
            agree &= np.abs((error + 180) % 360 - 180) <= TOLERANCE_DEG
    return agree
