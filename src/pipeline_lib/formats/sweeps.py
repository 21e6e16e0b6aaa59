"""The sweep table: measured beam powers, or only the best beam, of some frames."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.formats.csv_table import Column, CsvTable, read_csv_table
from pipeline_lib.formats.site_description import SweepOptions

STATION_NAMES = ("station", "basestation", "bs", "stationname", "stationid", "bsid")
PAIR_NAMES = ("pair", "bestpair", "pairindex", "beampair", "bestbeampair")
TX_BEAM_NAMES = ("txbeam", "besttxbeam", "bsbeam", "beam", "bestbeam", "beamindex", "beamid", "bestbeamindex")
RX_BEAM_NAMES = ("rxbeam", "bestrxbeam", "uebeam", "userbeam")
POWER_NAMES = ("power", "pwr", "rxpower", "receivedpower", "rsrp", "rss", "rssi", "snr")
POWER_COLUMN = re.compile(rf"(?:beam|pair|b|p|{'|'.join(POWER_NAMES)}|dbm|db)*?([0-9]{{1,6}})(?:power|pwr)?")
POWER_UNITS = dict.fromkeys(("db", "dbm", "dbw"), "db") | dict.fromkeys(
    ("w", "mw", "lin", "linear"), "linear"
)
MAX_DB = 300.0  # beyond it, a linear power does not fit the labels' float32
BEAM_SETTINGS = "Set `radio.base_station` and `radio.user` (shape, oversampling or codebook_file) to match"


@dataclass(frozen=True)
class Sweeps:
    """A row per swept link. `pairs` is best first and padded with -1; `powers` are linear, NaN if unknown."""

    frame: NDArray[np.int64]
    station: NDArray[np.int64]  # its place among the site's base stations
    pairs: NDArray[np.int64]
    powers: NDArray[np.float64]


NO_SWEEPS = Sweeps(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 1), np.int64), np.empty((0, 1)))


def read_sweeps(path: Path, options: SweepOptions, stations: Sequence[str], beams: tuple[int, int]) -> Sweeps:
    """`stations` are the site's names for them, and `beams` the base station's and the user's counts."""
    table = read_csv_table(path)
    links = np.column_stack([table.frames(), _stations(table, stations)])
    if power_columns := _power_columns(table, beams):
        table.distinct_rows(links, "frame and station")
        return ranked_sweeps(links[:, 0], links[:, 1], _linear(table, power_columns, options))
    pairs = _listed_pairs(table, options, beams)
    power_column = table.column(POWER_NAMES)
    if power_column is None:
        table.distinct_rows(links, "frame and station, or name the column of powers as in power_dbm")
        links, pairs = links[pairs >= 0], pairs[pairs >= 0, None]
        return Sweeps(links[:, 0], links[:, 1], pairs, np.full(pairs.shape, np.nan))
    table.distinct_rows(np.column_stack([links, pairs]), "frame, station and beam")
    powers = _linear(table, [power_column], options)[:, 0]
    measured = ~np.isnan(powers)
    if (nameless := measured & (pairs < 0)).any():
        raise table.error("has a power, but no beam", "Fill in the beam", nameless.argmax())
    return _gathered(links[measured], pairs[measured], powers[measured])


def ranked_sweeps(
    frame: NDArray[np.int64], station: NDArray[np.int64], powers: NDArray[np.float64]
) -> Sweeps:
    """From linear powers (links, pairs), NaN where unmeasured. All zeros is an outage, all NaN no sweep."""
    swept = ~np.isnan(powers).all(axis=1)
    pairs = np.argsort(-powers[swept], axis=1, kind="stable")
    return _padded(frame[swept], station[swept], pairs, np.take_along_axis(powers[swept], pairs, axis=1))


def beam_count_mismatch(found: int, beams: tuple[int, int]) -> tuple[str, str]:
    """The cause and the remedy."""
    return f"has {found} beams, but the radio settings give {beams[0]} x {beams[1]} pairs", BEAM_SETTINGS


def _gathered(links: NDArray[np.int64], pairs: NDArray[np.int64], powers: NDArray[np.float64]) -> Sweeps:
    """From a row per measured pair to a row per link."""
    distinct, link, counts = np.unique(links, axis=0, return_inverse=True, return_counts=True)
    order = np.lexsort((pairs, -powers, link.ravel()))
    filled = np.arange(counts.max(initial=1)) < counts[:, None]
    ranked_pairs, ranked_powers = np.full(filled.shape, -1), np.full(filled.shape, np.nan)
    ranked_pairs[filled], ranked_powers[filled] = pairs[order], powers[order]
    return _padded(distinct[:, 0], distinct[:, 1], ranked_pairs, ranked_powers)


def _padded(frame: NDArray, station: NDArray, pairs: NDArray, powers: NDArray) -> Sweeps:
    absent = np.isnan(powers) | (powers[:, :1] == 0)
    return Sweeps(frame, station, np.where(absent, -1, pairs), np.where(absent, np.nan, powers))


def _stations(table: CsvTable, stations: Sequence[str]) -> NDArray[np.int64]:
    column = table.column(STATION_NAMES)
    if column is None:
        if len(stations) > 1:
            raise table.error("has no `station` column", f"Add one that holds {' or '.join(stations)}")
        return np.zeros_like(table.frames())
    places = {_plain(name): place for place, name in enumerate(stations)}
    names = table.texts(column)
    found = np.array([places.get(_plain(name), -1) for name in names])
    if found.min() < 0:
        cause = f"the station {names[found.argmin()]!r:.40} is not among the site's `base_stations`"
        raise table.error(cause, f"Use {' or '.join(stations)}, or declare it", found.argmin())
    return found


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _power_columns(table: CsvTable, beams: tuple[int, int]) -> list[Column]:
    """In pair order, whether they are numbered from 0 or from 1."""
    numbered = [
        (int(match[1]), each) for each in table.columns if (match := POWER_COLUMN.fullmatch(each.name))
    ]
    if not numbered:
        return []
    numbered.sort(key=lambda entry: entry[0])
    for expected, (number, column) in enumerate(numbered, start=min(numbered[0][0], 1)):
        if number != expected:
            cause = f"`{column.header}` is numbered {number} where {expected} is due"
            raise table.error(cause, "Give every beam one column, numbered from 0 or from 1")
    if len(numbered) != beams[0] * beams[1]:
        raise table.error(*beam_count_mismatch(len(numbered), beams))
    return [column for _, column in numbered]


def _listed_pairs(table: CsvTable, options: SweepOptions, beams: tuple[int, int]) -> NDArray[np.int64]:
    """The pair that each row names, or -1 where its cells are blank."""
    pair, tx_beam, rx_beam = map(table.column, (PAIR_NAMES, TX_BEAM_NAMES, RX_BEAM_NAMES))
    if tx_beam and rx_beam:
        counts = {tx_beam: beams[0], rx_beam: beams[1]}
    elif pair:
        counts = {pair: beams[0] * beams[1]}
    elif tx_beam and beams[1] == 1:
        counts = {tx_beam: beams[0]}
    elif tx_beam:
        cause = f"has no `rx_beam` column, but the radio settings give the user {beams[1]} beams"
        raise table.error(cause, "Add it, or set `radio.user.shape` to [1, 1]")
    else:
        raise table.error("names no beams", "Add the columns beam_0, beam_1, ..., or tx_beam and rx_beam")
    numbers = np.column_stack([table.whole_numbers(column, blanks=True) for column in counts])
    listed = (numbers >= 0).all(axis=1)
    if (half_filled := (numbers >= 0).any(axis=1) & ~listed).any():
        raise table.error("has only one of the two beams", "Fill in the other", half_filled.argmax())
    if options.first_beam is None and not (numbers[listed, 0] == 0).any():
        raise table.error("may number its beams from 0 or from 1", "Set `sweeps.first_beam` to 0 or 1")
    first = options.first_beam or 0
    for (column, count), beam in zip(counts.items(), numbers.T, strict=True):
        if (outside := listed & ((beam < first) | (beam >= first + count))).any():
            row = outside.argmax()
            cause = f"`{column.header}` is {beam[row]}, outside {first} to {first + count - 1}"
            raise table.error(cause, f"{BEAM_SETTINGS}, or correct `sweeps.first_beam`", row)
    pairs = np.ravel_multi_index(tuple(numbers.T - first), tuple(counts.values()), mode="clip")
    return np.where(listed, pairs, -1)


def _linear(table: CsvTable, columns: Sequence[Column], options: SweepOptions) -> NDArray[np.float64]:
    units = {column.unit for column in columns} - {""}
    if len(units) > 1 or not units <= set(POWER_UNITS):
        cause = f"gives its powers in {' and '.join(sorted(units))}"
        raise table.error(cause, f"Use one of {', '.join(POWER_UNITS)} throughout")
    scales = {POWER_UNITS[unit] for unit in units} | set(filter(None, [options.power_unit]))
    if len(scales) != 1:
        cause = "has a unit other than `sweeps.power_unit`" if scales else "does not give its powers' unit"
        raise table.error(cause, "Set `sweeps.power_unit` to db or linear")
    values = table.numbers(columns, blanks=True)
    in_db = "db" in scales
    low, high = (-MAX_DB, MAX_DB) if in_db else (0, 10 ** (MAX_DB / 10))
    if (wrong := (values < low) | (values > high)).any():
        cause = f"{values[wrong][0]:g} cannot be a {'power in dB' if in_db else 'linear power'}"
        remedy = "Check `sweeps.power_unit`, and leave unmeasured cells empty"
        raise table.error(cause, remedy, wrong.any(axis=1).argmax())
    return 10 ** (values / 10) if in_db else values
