"""A digest of users' files, since Snakemake misses edits inside folders and replacements with older dates."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from pipeline_lib.errors import InputError


def fingerprint(files: Iterable[Path | str], root: Path | None = None) -> str:
    """Covers each file's size, date and name (below `root`, so that the folder may move)."""
    prefix = f"{root}/"
    lines = []
    for path in files:
        try:
            status = os.stat(path)  # noqa: PTH116 (a study has a million files, and strings are cheaper)
        except OSError as error:
            cause = "is a broken link" if Path(path).is_symlink() else f"cannot be read ({error.strerror})"
            raise InputError(path, cause, "Check the path") from None
        name = str(path).removeprefix(prefix) if root else Path(path).name
        lines.append(f"{name}\0{status.st_size}\0{status.st_mtime_ns}")
    return hashlib.sha256("\n".join(sorted(lines)).encode(errors="surrogateescape")).hexdigest()[:16]
