"""Reading InSite paths files, against DeepMIMO's parser."""

import io
import os
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
from deepmimo import consts
from deepmimo.converters.wireless_insite.p2m_parser import paths_parser

from benchmarks.insite_files import write_large_file
from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.ray_table import RayTable, concatenate

DEEPMIMO_COLUMNS = {
    "power_dbm": consts.POWER_PARAM_NAME,
    "phase_deg": consts.PHASE_PARAM_NAME,
    "delay_s": consts.DELAY_PARAM_NAME,
    "aod_zenith_deg": consts.AOD_EL_PARAM_NAME,
    "aod_azimuth_deg": consts.AOD_AZ_PARAM_NAME,
    "aoa_zenith_deg": consts.AOA_EL_PARAM_NAME,
    "aoa_azimuth_deg": consts.AOA_AZ_PARAM_NAME,
}


def compare(scratch: Path) -> Iterator[Comparison]:
    for megabytes, repeats in ((1, 5), (200, 1)):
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
    return _compare(copies, f"{len(copies)} real files", repeats=5)


def _compare(paths: list[Path], size: str, repeats: int) -> Comparison:
    baseline_s, theirs = timed(lambda: [_deepmimo(path) for path in paths], repeats)
    beamsight_s, ours = timed(lambda: [concatenate(read_export(path)) for path in paths], repeats)
    for matrices, table in zip(theirs, ours, strict=True):
        _require_agreement(matrices, table)
    return Comparison("parse", size, "DeepMIMO paths_parser", baseline_s, beamsight_s)


def _deepmimo(path: Path) -> dict[str, np.ndarray]:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        return paths_parser(str(path))


def _deepmimo_reads(path: Path) -> bool:
    """It knows only the newest dialect."""
    try:
        _deepmimo(path)
    except (ValueError, IndexError, KeyError):
        return False
    return True


def _require_agreement(matrices: dict[str, np.ndarray], table: RayTable) -> None:
    """DeepMIMO's matrices are float32, receivers by paths, padded with NaN."""
    present = ~np.isnan(matrices[consts.POWER_PARAM_NAME])
    np.testing.assert_array_equal(table.links["paths"].to_numpy(), present.sum(axis=1))
    for name, key in DEEPMIMO_COLUMNS.items():
        np.testing.assert_array_equal(table.rays[name].to_numpy().astype(np.float32), matrices[key][present])
