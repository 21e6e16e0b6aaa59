"""The report: one HTML file that needs no other."""

import base64
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
from jinja2 import Environment, PackageLoader
from pyarrow import csv

from pipeline_lib.atomic import atomic_path
from pipeline_lib.evaluation.metrics import SCHEMA
from pipeline_lib.evaluation.settings import FinishedRun
from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.report.curves import (
    BASELINES,
    LEARNED,
    SPLIT_TITLES,
    draw_classes,
    draw_epochs,
    draw_labels,
)


def write_report(
    metrics_file: Path,
    scores: Sequence[pa.Table],
    runs: Sequence[FinishedRun],
    site_figures: Mapping[str, Sequence[Path]],
    figures: Mapping[str, Path],
    semantics: Sequence[Path],
    output: Path,
) -> None:
    """`figures` says where to draw `labels`, `epochs` and `classes`.

    `semantics` holds the metrics and the figure of paper 2's study, or nothing.
    """
    metrics = csv.read_csv(metrics_file, convert_options=csv.ConvertOptions(column_types=SCHEMA)).to_pylist()
    environment = metrics[0]["environment"]  # the mean of the targets, if there are several
    headline = [row for row in metrics if row["tx_set"] is None and row["environment"] == environment]
    headline.sort(key=lambda row: (*LEARNED, *BASELINES).index(row["model"]))
    draw_labels([row for row in headline if row["subset"] == "all"], figures["labels"])
    draw_epochs(runs, figures["epochs"])
    sites = [table_metadata(site) for site in scores]
    draw_classes(sites, figures["classes"])
    run = runs[0].run
    by_site = [
        row for row in metrics if (row["subset"], row["tx_set"], row["seed"]) == ("all", None, run.seed)
    ]

    templates = Environment(loader=PackageLoader("pipeline_lib.report"), autoescape=True, trim_blocks=True)
    templates.filters |= {"percent": _percent, "embedded": _embedded}
    page = templates.get_template("report.html").render(
        version=version("beamsight"),
        headline=[row for row in headline if row["seed"] == run.seed],
        seed=run.seed,
        sites=sites,
        by_site=by_site,
        models=list(dict.fromkeys(row["model"] for row in headline)),
        split_titles=SPLIT_TITLES,
        figures=figures,
        semantics=semantics and (csv.read_csv(semantics[0]).to_pylist(), semantics[1]),
        site_figures=site_figures,
    )
    with atomic_path(output) as partial:
        partial.write_text(page, encoding="utf-8")


def _percent(share: float | None, sign: str = "") -> str:
    return f"{100 * share:{sign}.1f}" if isinstance(share, float) else ""


def _embedded(png: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()
