"""The ray table, a row per path, and its link table, a row per link."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pipeline_lib.errors import InputError
from pipeline_lib.formats.parquet import read_table, table_writer

LINK_KEY = ("frame", "tx_set", "tx", "rx_set", "rx")
LINE_OF_SIGHT = "Tx-Rx"  # the `interactions` of the direct path; a reflection is "Tx-R-Rx"
PATH_LIMITS = {
    "power_dbm": (-1000.0, 300.0),
    "phase_deg": (-1e9, 1e9),
    "delay_s": (0.0, 1.0),
    "aod_zenith_deg": (0.0, 180.001),
    "aod_azimuth_deg": (-360.0, 360.0),
    "aoa_zenith_deg": (0.0, 180.001),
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
MAX_HEADER_BYTES = 1 << 16
REMEDY = "Give a table as `beamsight rays` writes it, with the header first"


@dataclass(frozen=True)
class RayTable:
    """`rays` is grouped by link in the order of `links`, which also lists the links with no path."""

    rays: pa.Table
    links: pa.Table


def within_limits(column: str, values: np.ndarray) -> np.ndarray:
    low, high = PATH_LIMITS[column]
    return (values >= low) & (values <= high)


def concatenate(batches: Iterable[RayTable]) -> RayTable:
    tables = list(batches) or [RayTable(RAY_SCHEMA.empty_table(), LINK_SCHEMA.empty_table())]
    return RayTable(pa.concat_tables(t.rays for t in tables), pa.concat_tables(t.links for t in tables))


def in_larger_batches(batches: Iterable[RayTable], rays: int) -> Iterator[RayTable]:
    """The same links in batches of `rays` rays or more, and a last one that may be empty."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += len(batch.rays)
        if size >= rays:
            yield concatenate(waiting)
            waiting, size = [], 0
    yield concatenate(waiting)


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
    """The links of the ray table in `path`; its rays are read only if it has no links file."""
    return read_table(links_path(path), "links") if _has_links(path) else read_ray_table(path).links


def read_ray_table(path: Path) -> RayTable:
    """From Parquet or CSV. Without a links file beside it, outages and positions are unknown."""
    is_csv = path.suffix.lower() == ".csv"
    rays = _conformed(_read_csv(path) if is_csv else read_table(path, "rays", allow_unstamped=True), path)
    if not _has_links(path):
        return _with_links(rays, path)
    links = read_links(path)
    of_path = np.repeat(np.arange(len(links)), links["paths"].to_numpy())
    if not all(links[name].take(of_path).equals(rays[name]) for name in LINK_KEY):
        raise InputError(links_path(path), f"does not match {path.name}", "Remove it, or write both again")
    return RayTable(rays, links)


def _has_links(path: Path) -> bool:
    return path.suffix.lower() != ".csv" and links_path(path).exists()


def _read_csv(path: Path) -> pa.Table:
    types = {field.name: pa.string() if field.type == pa.string() else pa.float64() for field in RAY_SCHEMA}
    try:
        with path.open("rb") as file:
            header = file.readline(MAX_HEADER_BYTES).split(b"\r")[0].decode("utf-8-sig").rstrip("\n")
            file.seek(0)
            separator = max(",;\t", key=header.count)
            names = [name.strip('" ').lower() for name in header.split(separator)]
            table = csv.read_csv(
                file,
                csv.ReadOptions(use_threads=False, skip_rows=1, column_names=names),
                csv.ParseOptions(
                    delimiter=separator,
                    invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
                ),
                csv.ConvertOptions(column_types=types, strings_can_be_null=True),
            )
        table.validate(full=True)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(path, f"is not a ray table ({error!s:.200})", REMEDY) from error
    return table.filter(np.any([column.is_valid().to_numpy() for column in table.columns], axis=0))


def _conformed(table: pa.Table, path: Path) -> pa.Table:
    for name in RAY_SCHEMA.names:
        if (count := len(table.schema.get_all_field_indices(name))) != 1:
            raise InputError(path, f"has {count or 'no'} columns named `{name}`", REMEDY)
    try:
        rays = table.select(RAY_SCHEMA.names).cast(RAY_SCHEMA)
    except pa.ArrowException as error:
        raise InputError(path, f"has a column of the wrong type ({error})", REMEDY) from error
    for name in (*LINK_KEY, "path", *PATH_LIMITS):
        values = rays[name].to_numpy()
        usable = within_limits(name, values) if name in PATH_LIMITS else ~np.isnan(values)
        if name == "phase_deg":
            usable |= rays[name].is_null().to_numpy()
        if not usable.all():
            raise InputError(path, f"row {usable.argmin() + 1} has a missing or impossible `{name}`", REMEDY)
    return rays


def _with_links(rays: pa.Table, path: Path) -> RayTable:
    order = [*LINK_KEY, "path"]
    rays = rays.sort_by([(name, "ascending") for name in order])
    changed = np.ones((len(order), len(rays)), bool)
    changed[:, 1:] = [np.diff(rays[name].to_numpy()) != 0 for name in order]
    if not (distinct := changed.any(axis=0)).all():
        repeated = ", ".join(f"{name} {rays[name][distinct.argmin()]}" for name in order)
        raise InputError(path, f"has two rows for {repeated}", "Keep one row per path")
    starts = np.flatnonzero(changed[:-1].any(axis=0))
    key = {name: rays[name].to_numpy()[starts] for name in LINK_KEY}
    columns = [
        *key.values(),
        np.diff(starts, append=len(rays)),
        *(pa.nulls(len(starts), pa.float64()) for _ in POSITION_COLUMNS),
        np.isin(key["rx_set"], key["tx_set"]),
    ]
    return RayTable(rays, pa.table(columns, schema=LINK_SCHEMA))
