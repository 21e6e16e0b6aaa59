"""Outputs appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write a file or folder at, which becomes `path` if the block succeeds.

    The hidden name is fixed, so the next attempt clears what a killed one left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    _remove(partial)
    try:
        yield partial
        if partial.is_dir():
            _remove(path)
        else:
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(path)
    finally:
        _remove(partial)


def copy_file(source: Path, path: Path) -> None:
    with atomic_path(path) as partial:
        shutil.copyfile(source, partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
