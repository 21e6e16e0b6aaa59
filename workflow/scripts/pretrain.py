from pathlib import Path
from typing import Any

from pipeline_lib.job import Stamp, run_job
from pipeline_lib.models.settings import Model
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.pretrain import pretrain
from pipeline_lib.training.settings import PreparedSite, Split, Training


@run_job
def main(
    sources: list[PreparedSite],
    model: Model,
    split: Split,
    training: Training,
    seed: int,
    prepared_with: dict[str, Any],
    output: Path,
    stamp: Stamp,
) -> None:
    pretrain(
        sources, model, split, training, seed, prepared_with, output, ResumeFile.beside(output, str(stamp))
    )
