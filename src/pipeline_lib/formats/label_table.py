"""The label table: a row per link, with its best beam pair and the pairs that follow it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.formats.parquet import table_metadata, with_metadata
from pipeline_lib.formats.ray_table import LINK_KEY


def label_table(
    links: pa.Table,
    pairs: NDArray[np.integer],
    values: NDArray[np.floating],
    tx_beams: int,
    rx_beams: int,
    method: str | NDArray[np.str_],
) -> pa.Table:
    """The key of `links`, then tx_beam, rx_beam, rate, method, pairs and values.

    Args:
        pairs: tx_beam x rx_beams + rx_beam, best first and padded with -1, shape (links, count).
            A row with none is an outage.
        values: The pairs' rates in bit/s/Hz. For a sweep, their linear powers (NaN if only the winner is
            known), and `rate` is null.
        method: "coherent", "power_sum" or "sweep", for all links or for each. The metadata has the one
            that the labelled links share, or "mixed".
    """
    known = pairs >= 0
    outage = ~known[:, 0]
    methods = np.broadcast_to(method, len(links))
    offsets = pa.array(np.concatenate([[0], np.cumsum(known.sum(axis=1))]), pa.int32())
    columns = {
        "tx_beam": pa.array(pairs[:, 0] // rx_beams, pa.int32(), mask=outage),
        "rx_beam": pa.array(pairs[:, 0] % rx_beams, pa.int32(), mask=outage),
        "rate": pa.array(values[:, 0], pa.float64(), mask=outage | (methods == "sweep")),
        "method": pa.array(methods, pa.string(), mask=outage),
        "pairs": pa.ListArray.from_arrays(offsets, pa.array(pairs[known], pa.int32())),
        "values": pa.ListArray.from_arrays(offsets, pa.array(values[known].astype(np.float32))),
    }
    table = pa.table({name: links[name] for name in LINK_KEY} | columns)
    used = {method} if isinstance(method, str) else used_methods(table)
    return with_metadata(table, tx_beams=tx_beams, rx_beams=rx_beams, method=shared_method(used))


def concatenate_labels(tables: Sequence[pa.Table]) -> pa.Table:
    """One or more label tables of the same codebooks as one, whose metadata covers them all."""
    joined = pa.concat_tables(tables)
    return with_metadata(
        joined, method=shared_method(used_methods(joined) or {table_metadata(joined)["method"]})
    )


def used_methods(labels: pa.Table) -> set[str]:
    return set(labels["method"].unique().to_pylist()) - {None}


def shared_method(methods: set[str]) -> str:
    return "mixed" if len(methods) > 1 else next(iter(methods), "coherent")
