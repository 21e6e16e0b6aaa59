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
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            version, voxels = int(stored["format_version"]), stored["voxels"]
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError(path, "this is not a whole voxel file", REMEDY) from error
    if version != FORMAT_VERSION:
        raise InputError(path, f"the voxel format is version {version}, not {FORMAT_VERSION}", REMEDY)
    return voxels
