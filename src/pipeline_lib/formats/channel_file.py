"""The HDF5 file of channel matrices."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.atomic import atomic_path

FORMAT_VERSION = 1
CHUNK_VALUES = 1 << 17  # 1 MiB of complex64, the size of HDF5's chunk cache


def write_channel_file(
    path: Path,
    links: pa.Table,
    subcarriers: NDArray[np.intp],
    antennas: tuple[int, int],
    batches: Iterable[tuple[NDArray[np.intp], NDArray[np.complex128]]],
    radio_json: str,
) -> None:
    """Write H[link, subcarrier, Nr, Nt], with every column of `links` in the group of that name.

    Args:
        batches: Rising row numbers of `links`, and those links' matrices. Links in no batch read as
            zero and take no space.
    """
    import h5py  # slow to import, and labels do not need it

    chunk = (1, int(np.clip(CHUNK_VALUES // np.prod(antennas), 1, len(subcarriers))), *antennas)
    with atomic_path(path) as partial, h5py.File(partial, "w") as file:
        file.attrs.update(kind="channels", format_version=FORMAT_VERSION, radio=radio_json)
        file["subcarriers"] = subcarriers
        for name in links.column_names:
            file[f"links/{name}"] = (
                links[name].to_pylist() if links[name].type == pa.string() else links[name].to_numpy()
            )
        shape = (len(links), len(subcarriers), *antennas)
        channels = file.create_dataset("H", shape, np.complex64, chunks=chunk if len(links) else None)
        channels.attrs.update(axes="link, subcarrier, rx_element, tx_element", unit="sqrt(mW)")
        for rows, matrices in batches:
            for row, matrix in zip(rows, matrices.astype(np.complex64), strict=True):
                channels[row] = matrix
