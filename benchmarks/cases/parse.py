"""Reading InSite paths files into memory, against DeepMIMO's parser.

Each side is called once per file, and every path's seven numbers must agree to DeepMIMO's float32. DeepMIMO
also keeps the interaction points; Beamsight parses them, checks every count and keeps the two ends. The
files are generated ones of 1 and 200 MB and, with BEAMSIGHT_DATA set, the real ones that DeepMIMO can read.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.deepmimo_peer import parse_paths
from benchmarks.insite_files import write_large_file
from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.ray_table import RayTable, concatenate


def compare(scratch: Path) -> Iterator[Comparison]:
    for megabytes, repeats in ((1, 10), (200, 2)):
        path = scratch / f"generated{megabytes}.paths.t001_01.r002.p2m"
        write_large_file(path, megabytes * 10**6)
        yield _compare([path], f"generated, {megabytes} MB", repeats)
        path.unlink()
    if folder := os.environ.get("BEAMSIGHT_DATA"):
        yield _compare_real(Path(folder) / "insite", scratch)


def _compare_real(folder: Path, scratch: Path) -> Comparison:
    """Each file is copied to a folder of its own, so that neither side reads the tables beside it."""
    copies = []
    for number, path in enumerate(filter(_deepmimo_reads, sorted(folder.rglob("*.paths.*.p2m")))):
        copies.append(scratch / f"real{number}" / path.name)
        copies[-1].parent.mkdir()
        copies[-1].write_bytes(path.read_bytes())
    return _compare(copies, f"{len(copies)} real files", repeats=10)


def _compare(paths: list[Path], size: str, repeats: int) -> Comparison:
    baseline_s, theirs = timed(lambda: [parse_paths(path) for path in paths], repeats)
    beamsight_s, ours = timed(lambda: [concatenate(read_export(path)) for path in paths], repeats)
    for matrices, table in zip(theirs, ours, strict=True):
        _require_agreement(matrices, table)
    return Comparison("parse", size, "DeepMIMO paths_parser", baseline_s, beamsight_s)


def _deepmimo_reads(path: Path) -> bool:
    """It knows only the newest dialect."""
    try:
        parse_paths(path)
    except (ValueError, IndexError, KeyError):
        return False
    return True


def _require_agreement(matrices: dict[str, np.ndarray], table: RayTable) -> None:
    """DeepMIMO's matrices are float32, receivers by paths, padded with NaN."""
    present = ~np.isnan(matrices["power_dbm"])
    np.testing.assert_array_equal(table.links["paths"].to_numpy(), present.sum(axis=1))
    for name, matrix in matrices.items():
        np.testing.assert_array_equal(table.rays[name].to_numpy().astype(np.float32), matrix[present])
