"""A site's pseudo-image voxels, as an .npz file."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError

FORMAT_VERSION = 1
REMEDY = "Delete it and run the workflow again"


def save_voxels(path: Path, voxels: NDArray[np.float32], bounds_m: ArrayLike) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, voxels=voxels, bounds_m=np.asarray(bounds_m, float))


def read_voxels(path: Path) -> NDArray[np.float32]:
    """The mean offset in metres of each cell's points from its centre, shape (a, b, c, 3)."""
    return _read(path)[0]


def read_voxel_heights(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The height in metres of each column's top cell that holds a point, and the bounds."""
    voxels, bounds_m = _read(path)
    levels_m = np.linspace(0, np.ptp(bounds_m[:, 2]), voxels.shape[2], endpoint=False)
    return (voxels.any(axis=3) * levels_m).max(axis=2), bounds_m


def _read(path: Path) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            version, voxels, bounds_m = int(stored["format_version"]), stored["voxels"], stored["bounds_m"]
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError(path, "this is not a whole voxel file", REMEDY) from error
    if version != FORMAT_VERSION:
        raise InputError(path, f"the voxel format is version {version}, not {FORMAT_VERSION}", REMEDY)
    return voxels, bounds_m
