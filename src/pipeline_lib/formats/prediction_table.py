"""A run's test links, each with the pairs in the order that the model ranks them."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.formats.parquet import read_table, write_table

KIND = "predictions"
RANKED_PAIRS = 256


def write_predictions(path: Path, columns: dict[str, NDArray], ranked: NDArray[np.integer]) -> None:
    pairs = pa.FixedSizeListArray.from_arrays(ranked.astype(np.int32).ravel(), ranked.shape[1])
    write_table(pa.table(columns | {"pairs": pairs}), path, KIND)


def read_predictions(path: Path) -> tuple[pa.Table, NDArray[np.int32]]:
    """The table, and its ranking of shape (links, count)."""
    table = read_table(path, KIND)
    return table, table["pairs"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
