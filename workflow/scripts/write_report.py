from pathlib import Path

from pipeline_lib.evaluation.settings import FinishedRun
from pipeline_lib.evaluation.site_scores import KIND
from pipeline_lib.formats.parquet import read_table
from pipeline_lib.job import run_job
from pipeline_lib.report.page import write_report


@run_job
def main(
    metrics: Path,
    scores: list[Path],
    hits: list[Path],
    frames: list[Path],
    runs: list[FinishedRun],
    labels: Path,
    epochs: Path,
    classes: Path,
    output: Path,
    semantics: tuple[Path, ...] = (),
) -> None:
    figures = {path.stem: pair for path, *pair in zip(scores, hits, frames, strict=True)}
    curves = {"labels": labels, "epochs": epochs, "classes": classes}
    write_report(
        metrics, [read_table(path, KIND) for path in scores], runs, figures, curves, semantics, output
    )
