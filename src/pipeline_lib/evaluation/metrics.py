"""The metrics table. Its intervals resample a site's trajectories, or whole sites for their mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.evaluation.link_scores import MEANS, sweep_saved
from pipeline_lib.formats.parquet import table_metadata

FORMAT_VERSION = 1
MEAN_OF_SITES = "(mean)"  # no site can have this name
REFERENCE_MODEL = "paper"
RESAMPLES = 2000
INTERVAL = (0.025, 0.975)
SCORES = (*MEANS, "sweep_saved", "labels_used")
SWEEP_COLUMNS = ("coverage", "sweep_size")  # last, so that the others keep their places
SCHEMA = pa.schema(
    dict.fromkeys(("model", "environment", "split"), pa.string())
    | {"label_fraction": pa.float64(), "seed": pa.int64(), "subset": pa.string(), "links": pa.int64()}
    | dict.fromkeys((name for name in SCORES if name not in SWEEP_COLUMNS), pa.float64())
    | dict.fromkeys(("tx_set", "tx", "clusters"), pa.int64())
    | dict.fromkeys(("top1_low", "top1_high", "top1_gain", "gain_low", "gain_high"), pa.float64())
    | {"leaks": pa.bool_(), "format_version": pa.int64()}
    | dict.fromkeys(SWEEP_COLUMNS, pa.float64())
)


class Key(NamedTuple):
    model: str
    split: str
    label_fraction: float
    seed: int
    subset: str
    tx_set: int | None
    tx: int | None


@dataclass(frozen=True)
class Cell:
    """One row's figures, and what each of its clusters adds to top-1."""

    links: int
    scores: NDArray[np.float64]
    cluster_top1: NDArray[np.float64]
    cluster_weights: NDArray[np.float64]


def metrics_table(sites: Sequence[pa.Table]) -> pa.Table:
    """From the tables that `SiteScorer` writes. The mean weighs sites equally."""
    cells = {table_metadata(site)["site"]: _site_cells(site) for site in sites}
    if len(cells) > 1:
        cells = {MEAN_OF_SITES: _mean_cells(list(cells.values()))} | cells
    rows = [row for environment, own in cells.items() for row in _rows(environment, own)]
    return pa.Table.from_pylist(sorted(rows, key=lambda row: row["tx_set"] is not None), SCHEMA)


def interval(values: NDArray[np.float64], weights: NDArray[np.float64]) -> Sequence[float]:
    """The 95% bootstrap interval of a weighted mean over clusters. One cluster gives none."""
    if len(values) < 2:
        return np.nan, np.nan
    drawn = np.random.default_rng(0).multinomial(
        len(values), np.full(len(values), 1 / len(values)), RESAMPLES
    )
    return np.quantile(drawn @ (values * weights) / (drawn @ weights), INTERVAL).tolist()


def _site_cells(site: pa.Table) -> dict[Key, Cell]:
    clusters = defaultdict(list)
    for index, row in enumerate(site.select(Key._fields).to_pylist()):
        clusters[Key(**row)].append(index)
    links, sums, cells = site["links"].to_numpy(), np.stack(site["sums"].to_numpy()), {}
    pairs = table_metadata(site)["pairs"]
    for key, rows in clusters.items():
        means, reached = np.split(sums[rows].sum(axis=0) / links[rows].sum(), [len(MEANS)])
        scores = np.array([*means, sweep_saved(reached, pairs), site["labels_used"][rows[0]].as_py()])
        cells[key] = Cell(int(links[rows].sum()), scores, sums[rows, 0] / links[rows], links[rows])
    return cells


def _mean_cells(sites: Sequence[dict[Key, Cell]]) -> dict[Key, Cell]:
    """Only for models that were scored wherever the subset has links, so that the rows compare."""
    cells = {}
    for key in dict.fromkeys(key for site in sites for key in site if key.tx_set is None):
        tested = [site for site in sites if key._replace(model="most_frequent") in site]
        if all(key in site for site in tested):
            scores = np.array([site[key].scores for site in tested])
            links = sum(site[key].links for site in tested)
            cells[key] = Cell(links, scores.mean(axis=0), scores[:, 0], np.ones(len(scores)))
    return cells


def _rows(environment: str, cells: dict[Key, Cell]) -> Iterator[dict[str, Any]]:
    for key, cell in cells.items():
        figures = dict(zip(SCORES, cell.scores, strict=True))
        figures["top1_low"], figures["top1_high"] = interval(cell.cluster_top1, cell.cluster_weights)
        if (reference := cells.get(key._replace(model=REFERENCE_MODEL), cell)) is not cell:
            gains = cell.cluster_top1 - reference.cluster_top1
            figures["top1_gain"] = np.average(gains, weights=cell.cluster_weights)
            figures["gain_low"], figures["gain_high"] = interval(gains, cell.cluster_weights)
        known = {name: round(float(value), 6) for name, value in figures.items() if not np.isnan(value)}
        yield (key._asdict() | known) | {
            "environment": environment,
            "links": cell.links,
            "clusters": len(cell.cluster_top1),
            "leaks": key.split == "random",
            "format_version": FORMAT_VERSION,
        }
