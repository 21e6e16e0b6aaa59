import json
from pathlib import Path

from pipeline_lib.atomic import copy_file
from pipeline_lib.evaluation.summary import summary_text
from pipeline_lib.job import run_job


@run_job
def main(checkpoint: Path, summary: Path, output: Path) -> None:
    copy_file(checkpoint, output)
    print(f"\n{summary_text(json.loads(summary.read_text()))}\n")
