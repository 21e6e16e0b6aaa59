from pathlib import Path
from typing import Any

from pipeline_lib.job import Stamp, run_job
from pipeline_lib.models.settings import Model
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.settings import Finetuning, PreparedSite, Split
from pipeline_lib.training.transfer import Transfer


@run_job
def main(
    target: PreparedSite,
    model: Model,
    split: Split,
    prepared_with: dict[str, Any],
    finetuning: Finetuning,
    seed: int,
    checkpoint: Path,
    summary: Path,
    predictions: Path,
    stamp: Stamp,
    segmenter: Path | None = None,
) -> None:
    resume = ResumeFile.beside(checkpoint, str(stamp))
    run = Transfer(target, finetuning, seed, checkpoint, summary, predictions, resume, segmenter)
    run.from_scratch(model, split, prepared_with)
