"""A Wireless InSite file or folder as ray tables."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.companions import Companions
from pipeline_lib.formats.insite.database import open_database
from pipeline_lib.formats.insite.discovery import find_export
from pipeline_lib.formats.insite.lines import bitmap
from pipeline_lib.formats.insite.listing import Listing, ranks
from pipeline_lib.formats.insite.names import DATABASE
from pipeline_lib.formats.insite.p2m import read_interactions, read_p2m
from pipeline_lib.formats.ray_table import LINK_SCHEMA, PATH_LIMITS, RAY_SCHEMA, RayTable
from pipeline_lib.progress import progress


def read_export(path: Path, *, points_are_frames: bool = False, frame_offset: int = 0) -> Iterator[RayTable]:
    """Yield whole links in batches of bounded size, in order of frame folder, transmitter and receiver.

    A later batch may still raise `InputError`, so nothing is final until the last has been taken.
    """
    sources, tx_sets = find_export(path, one_frame=points_are_frames)
    frames = np.array([source.frame for source in sources])
    text_pairs = np.array([source.pair or (0, 0, 0) for source in sources])
    to_station = np.array([source.pair is not None and source.pair.rx_set in tx_sets for source in sources])
    companions = Companions(sources)

    def table(listing: Listing, pairs: np.ndarray, between_stations: np.ndarray) -> RayTable:
        frame = (listing.rx if points_are_frames else frames[listing.source]) + frame_offset
        return _ray_table(listing, [frame, *pairs.T, listing.rx], between_stations)

    for kind, run in groupby(enumerate(progress(sources, "files")), key=lambda item: item[1].kind):
        files = ((index, source.path) for index, source in run)
        if kind == DATABASE:
            for index, database_path in files:
                with open_database(database_path) as database:
                    database.check_integrity()
                    stations = {pair.tx_set for pair in database.pairs}
                    for pair in database.pairs:
                        for listing in database.read(index, pair):
                            links = len(listing.rx)
                            yield table(
                                listing, np.tile(pair, (links, 1)), np.full(links, pair.rx_set in stations)
                            )
            continue
        for listing in read_p2m(kind, files):
            if kind == "paths":
                companions.add_phase(listing)
            else:
                companions.add_angles(listing)
            companions.add_positions(listing)
            if len(listing.rx):
                yield table(listing, text_pairs[listing.source], to_station[listing.source])


def read_interaction_points(path: Path) -> list[np.ndarray]:
    """Where each path of `read_export(path)` is reflected or diffracted, shape (interactions, 3) each."""
    sources = find_export(path, one_frame=False).sources
    if other := next((source for source in sources if source.kind != "paths"), None):
        raise InputError(other.path, "interaction points are read from paths files only", "Export those too")
    parts = read_interactions(enumerate(source.path for source in sources))
    return [each for counts, points_m in parts for each in np.split(points_m, counts.cumsum())[:-1]]


def _ray_table(listing: Listing, key: list[np.ndarray], between_stations: np.ndarray) -> RayTable:
    number = ranks(listing.paths) + 1
    per_path = [*map(listing.per_path, key), number, *(listing.values[name] for name in PATH_LIMITS)]
    per_link = [*key, listing.paths, *listing.tx_m.T, *listing.rx_m.T, between_stations]
    interactions = (
        pa.nulls(len(number), pa.string()) if listing.interactions is None else listing.interactions
    )
    return RayTable(
        pa.Table.from_arrays([*map(_column, per_path), interactions], schema=RAY_SCHEMA),
        pa.Table.from_arrays([*map(_column, per_link)], schema=LINK_SCHEMA),
    )


def _column(values: np.ndarray) -> pa.Array:
    """NaN becomes null. `pa.array` would take longer to look at a small column than it took to parse."""
    if values.dtype == bool:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, bitmap(values)])
    known = bitmap(~np.isnan(values)) if values.dtype == float else None
    buffers = [known, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
