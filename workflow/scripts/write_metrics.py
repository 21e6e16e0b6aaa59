from pathlib import Path

from pipeline_lib.evaluation.metrics import SCHEMA, metrics_table
from pipeline_lib.evaluation.site_scores import KIND
from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.formats.parquet import read_table
from pipeline_lib.job import run_job


@run_job
def main(scores: list[Path], output: Path) -> None:
    write_csv([metrics_table([read_table(path, KIND) for path in scores])], SCHEMA, output)
