"""CSV for a file or standard output, written whole or not at all."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import pyarrow as pa
from pyarrow import csv

from pipeline_lib.atomic import atomic_path

IN_MEMORY_BYTES = 16 << 20
NAMES = "trajectory"


def write_csv(tables: Iterable[pa.Table], schema: pa.Schema, path: Path | None) -> None:
    """With no `path`, print; a pipe gets nothing unless every table arrives."""
    if path is not None:
        with atomic_path(path) as partial, partial.open("wb") as file:
            _write(tables, schema, file)
        return
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        _write(tables, schema, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)


def _write(tables: Iterable[pa.Table], schema: pa.Schema, file: IO[bytes]) -> None:
    file.write(",".join(schema.names).encode() + b"\n")  # Arrow would quote it
    for table in tables:
        table, quoting = _as_text(table)
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style=quoting))


def _as_text(table: pa.Table) -> tuple[pa.Table, str]:
    """Only trajectories have names of any kind. They must neither split a row nor pass for a formula."""
    if NAMES not in table.column_names:
        return table, "none"
    names = table[NAMES].to_pylist()
    inert = pa.array(
        ["'" + name if name.startswith(tuple("=+-@\t\r")) else name for name in names], pa.string()
    )
    quoting = "needed" if any(set(name) & set(',"\r\n') for name in set(names)) else "none"
    return table.set_column(table.column_names.index(NAMES), NAMES, inert), quoting
