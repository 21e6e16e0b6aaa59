"""The ray table, a row per path, and its link table, a row per link."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.parquet import read_table, table_writer

LINK_KEY = ("frame", "tx_set", "tx", "rx_set", "rx")
LINE_OF_SIGHT = "Tx-Rx"  # the `interactions` of the direct path; a reflection is "Tx-R-Rx"
PATH_LIMITS = {
    "power_dbm": (-1000.0, 300.0),
    "phase_deg": (-360.0, 360.0),
    "delay_s": (0.0, 1.0),
    "aod_zenith_deg": (0.0, 180.0),
    "aod_azimuth_deg": (-360.0, 360.0),
    "aoa_zenith_deg": (0.0, 180.0),
    "aoa_azimuth_deg": (-360.0, 360.0),
}
POSITION_COLUMNS = tuple(f"{end}_{axis}_m" for end in ("tx", "rx") for axis in "xyz")
RAY_SCHEMA = pa.schema(
    dict.fromkeys((*LINK_KEY, "path"), pa.int64())
    | dict.fromkeys(PATH_LIMITS, pa.float64())
    | {"interactions": pa.string()}
)
LINK_SCHEMA = pa.schema(
    dict.fromkeys((*LINK_KEY, "paths"), pa.int64())
    | dict.fromkeys(POSITION_COLUMNS, pa.float64())
    | {"between_stations": pa.bool_()}
)


@dataclass(frozen=True)
class RayTable:
    """`rays` is grouped by link in the order of `links`, which also lists the links with no path."""

    rays: pa.Table
    links: pa.Table


def concatenate(batches: Iterable[RayTable]) -> RayTable:
    tables = [RayTable(RAY_SCHEMA.empty_table(), LINK_SCHEMA.empty_table()), *batches]
    return RayTable(pa.concat_tables(t.rays for t in tables), pa.concat_tables(t.links for t in tables))


def links_path(path: Path) -> Path:
    return path.with_suffix(".links.parquet")


def write_ray_table(batches: Iterable[RayTable], path: Path) -> None:
    with (
        table_writer(path, RAY_SCHEMA, "rays") as append_rays,
        table_writer(links_path(path), LINK_SCHEMA, "links") as append_links,
    ):
        for batch in batches:
            append_rays(batch.rays)
            append_links(batch.links)


def read_links(path: Path) -> pa.Table:
    """The links of the ray table in `path`, without reading its rays."""
    return read_table(links_path(path), "links")


def read_ray_table(path: Path) -> RayTable:
    return RayTable(read_table(path, "rays"), read_links(path))
