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
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))
