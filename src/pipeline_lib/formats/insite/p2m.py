"""InSite's text files. Every line must be where the counts before it put it, or the file is refused."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pipeline_lib.formats.insite.lines import Lines
from pipeline_lib.formats.insite.listing import Listing, lengths, ranks, unknown_points
from pipeline_lib.formats.insite.pieces import batches, cut_off, receiver_pieces, table_pieces
from pipeline_lib.formats.ray_table import within_limits

Files = Iterable[tuple[int, str]]  # source number and path

# Fields per line
CHAIN, HEAD, POINT, TRIPLE_ROW, TABLE_ROW, ROW_WITHOUT_PHASE, ROW_WITH_PHASE = 1, 2, 3, 4, 6, 8, 9
ROW_ENDING = ("delay_s", "aoa_zenith_deg", "aoa_azimuth_deg", "aod_zenith_deg", "aod_azimuth_deg")
TRIPLE_COLUMNS = {
    "cir": ("phase_deg", "delay_s", "power_dbm"),
    "doa": ("aoa_azimuth_deg", "aoa_zenith_deg", "power_dbm"),
    "dod": ("aod_azimuth_deg", "aod_zenith_deg", "power_dbm"),
}
_CHAIN = re.compile(rb"Tx(?:-[A-Za-z]{1,4})*-Rx")


def read_p2m(kind: str, files: Files) -> Iterator[Listing]:
    """The receivers of "paths", "cir", "doa" or "dod" files, a batch at a time."""
    for batch in batches(piece for file in files for piece in receiver_pieces(*file)):
        yield _paths(Lines(batch)) if kind == "paths" else _triple_part(Lines(batch), kind)


def read_interactions(files: Files) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Of paths files that `read_p2m` accepts: each path's number of interactions, and all their points."""
    for batch in batches(piece for file in files for piece in receiver_pieces(*file)):
        lines = Lines(batch)
        chains = np.flatnonzero(lines.width == CHAIN)
        counts = lines.numbers(chains - 1, 1).astype(int)
        yield counts, lines.points(np.repeat(chains + 2, counts) + ranks(counts))


def read_position_tables(files: Files) -> Iterator[Listing]:
    """The receivers of pl, pg or power files, with their positions and no paths."""
    previous_source, previous_rx = -1, 0.0
    for batch in batches(piece for file in files for piece in table_pieces(*file)):
        lines = Lines(batch)
        rows = np.arange(len(lines.width))
        lines.require(lines.width >= TABLE_ROW, rows, "is too short for a row of this table")
        source, rx = lines.source_of(rows), lines.numbers(rows, 0)
        sources, numbers = np.append(previous_source, source), np.append(previous_rx, rx)
        expected = np.where(sources[:-1] == source, numbers[:-1] + 1, 1)
        lines.require(rx == expected, rows, "is not the next receiver")
        previous_source, previous_rx = sources[-1], numbers[-1]
        no_paths = np.zeros_like(rows)
        yield Listing(source, rx.astype(int), no_paths, unknown_points(len(rows)), lines.points(rows, 1), {})


def _paths(lines: Lines) -> Listing:
    width = lines.width
    is_head, is_row = width == HEAD, (width == ROW_WITH_PHASE) | (width == ROW_WITHOUT_PHASE)
    lines.require(is_row | (width <= POINT), np.arange(len(width)), "fits no line of a paths file")
    heads, rows, blocks = map(np.flatnonzero, (is_head, is_row, is_head | is_row))
    _require_heads_first(lines)

    # A receiver's line is followed by a summary if it has paths; a path's by its chain and points.
    announced = lines.numbers(blocks, 1)
    expected = np.where(is_head[blocks], 1 + (announced > 0), announced + 4)
    found = lengths(blocks, len(width))
    lines.require(found == expected, blocks, "is not followed by the lines it announces", found < expected)
    lines.require(found[is_row[blocks]] >= 4, rows, "has a negative number of interactions")
    listing = _receivers(lines, heads, rows)
    chain_due = np.zeros(len(width), bool)
    chain_due[rows + 1] = True
    lines.require((width == CHAIN) == chain_due, np.arange(len(width)), "has the wrong number of fields")

    row_width, row_piece = width[rows], lines.piece_of(rows)
    same_dialect = (row_width[1:] == row_width[:-1]) | (row_piece[1:] != row_piece[:-1])
    lines.require(same_dialect, rows[1:], "has another number of fields than the path before it")
    fields = {"power_dbm": 2} | {name: row_width - 5 + field for field, name in enumerate(ROW_ENDING)}
    values = _checked_values(lines, rows, fields | {"phase_deg": 3})
    values["phase_deg"][row_width == ROW_WITHOUT_PHASE] = np.nan

    interactions = lines.numbers(rows, 1).astype(int)
    reached = listing.paths > 0
    strongest = (np.cumsum(listing.paths) - listing.paths)[reached]
    listing.rx_m[reached] = lines.points(rows[strongest] + interactions[strongest] + 3)
    tx_m = unknown_points(len(lines.pieces))  # a file has one transmitter, which its outages share
    tx_m[row_piece[strongest]] = lines.points(rows[strongest] + 2)
    chains = _chains(lines, rows + 1, interactions)
    return replace(listing, tx_m=tx_m[lines.piece_of(heads)], values=values, interactions=chains)


def _triple_part(lines: Lines, kind: str) -> Listing:
    is_head, is_row = lines.width == HEAD, lines.width == TRIPLE_ROW
    lines.require(is_head | is_row, np.arange(len(is_row)), f"fits no line of a {kind} file")
    _require_heads_first(lines)
    rows = np.flatnonzero(is_row)
    listing = _receivers(lines, np.flatnonzero(is_head), rows)
    fields = {name: field for field, name in enumerate(TRIPLE_COLUMNS[kind], start=1)}
    return replace(listing, values=_checked_values(lines, rows, fields))


def _require_heads_first(lines: Lines) -> None:
    firsts = lines.bounds[:-1][lines.bounds[:-1] < lines.bounds[1:]]
    lines.require(lines.width[firsts] == HEAD, firsts, "should give a receiver and its number of paths")


def _receivers(lines: Lines, heads: np.ndarray, rows: np.ndarray) -> Listing:
    """Check the numbering and the counts of receivers and paths."""
    paths, announced = lengths(rows.searchsorted(heads), len(rows)), lines.numbers(heads, 1)
    lines.require(paths == announced, heads, "is not followed by that many paths", paths < announced)
    lines.require(lines.numbers(rows, 0) == ranks(paths) + 1, rows, "is not the next path")
    counts = lines.per_piece(heads)
    rx = np.repeat([piece.receivers.start for piece in lines.pieces], counts) + ranks(counts)
    lines.require(lines.numbers(heads, 0) == rx, heads, "is not the next receiver")
    for piece, count in zip(lines.pieces, counts.tolist(), strict=True):
        found, expected = piece.receivers.start + count - 1, piece.receivers.stop - 1
        if found < expected and piece.last:
            raise cut_off(piece.path, f"after {found} of its {expected} receivers")
        if found != expected:
            raise piece.error(len(piece.text), f"{found} receivers come before this line, not {expected}")
    return Listing(lines.source_of(heads), rx, paths, unknown_points(len(rx)), unknown_points(len(rx)), {})


def _checked_values(lines: Lines, rows: np.ndarray, fields: dict) -> dict[str, np.ndarray]:
    values = {name: lines.numbers(rows, field) for name, field in fields.items()}
    for name in values:
        lines.require(within_limits(name, values[name]), rows, f"has an impossible {name}")
    return values


def _chains(lines: Lines, chain_lines: np.ndarray, interactions: np.ndarray) -> pa.Array:
    words = lines.words(chain_lines)
    encoded = words.dictionary_encode()
    counts = [
        word.count(b"-") - 1 if _CHAIN.fullmatch(word) else -1 for word in encoded.dictionary.to_pylist()
    ]
    agrees = np.array(counts, int)[np.from_dlpack(encoded.indices).astype(int)] == interactions
    lines.require(agrees, chain_lines, "is not a chain with the announced number of interactions")
    return words.view(pa.string())
