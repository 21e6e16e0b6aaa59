"""Parquet files that say what they hold: a kind, a format version and JSON metadata.

`pyarrow.parquet` is imported on use, which spares the commands that only print.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError

FORMAT_VERSION = 1
KIND_KEY, VERSION_KEY, METADATA_KEY = b"beamsight.kind", b"beamsight.format_version", b"beamsight.metadata"


def table_metadata(table: pa.Table) -> dict[str, Any]:
    return json.loads((table.schema.metadata or {}).get(METADATA_KEY, b"{}"))


def with_metadata(table: pa.Table, **metadata: Any) -> pa.Table:
    """`table` with `metadata` added to what it already carries."""
    return table.replace_schema_metadata({METADATA_KEY: json.dumps(table_metadata(table) | metadata)})


@contextmanager
def table_writer(path: Path, schema: pa.Schema, kind: str) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that appends a table; the file appears when the block succeeds."""
    from pyarrow.parquet import ParquetWriter

    stamp = {KIND_KEY: kind, VERSION_KEY: str(FORMAT_VERSION)}
    stamped = schema.with_metadata((schema.metadata or {}) | stamp)
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        atomic_path(path) as partial,
        pa.OSFile(str(partial), "wb") as file,
        ParquetWriter(file, stamped, use_dictionary=repetitive, write_page_checksum=True) as writer,
    ):
        yield writer.write_table


def write_table(table: pa.Table, path: Path, kind: str, **metadata: Any) -> None:
    table = with_metadata(table, **metadata)
    with table_writer(path, table.schema, kind) as append:
        append(table)


def read_table(path: Path, kind: str, *, allow_unstamped: bool = False) -> pa.Table:
    """The table in `path`, which must be of `kind` or, if `allow_unstamped`, saved by another program."""
    from pyarrow.parquet import ParquetFile

    remedy = f"Give a {kind} table written by this version of Beamsight"
    if not path.is_file():
        raise InputError(path, "no such file", remedy)
    try:
        with pa.OSFile(str(path)) as file:
            table = ParquetFile(file, page_checksum_verification=True).read()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(path, "is cut off, damaged or not a Parquet file", remedy) from error
    stamp = table.schema.metadata or {}
    if KIND_KEY not in stamp:
        if allow_unstamped:
            return table
        raise InputError(path, "was not written by Beamsight", remedy)
    found_kind, version = (stamp.get(key, b"").decode(errors="replace") for key in (KIND_KEY, VERSION_KEY))
    if found_kind != kind:
        raise InputError(path, f"holds a {found_kind} table", remedy)
    if version != str(FORMAT_VERSION):
        raise InputError(path, f"has format version {version}, not {FORMAT_VERSION}", remedy)
    return table
