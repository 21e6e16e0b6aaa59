from pathlib import Path

from pipeline_lib.job import Stamp, run_job
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.settings import Finetuning, PreparedSite
from pipeline_lib.training.transfer import Transfer


@run_job
def main(
    pretrained: Path,
    target: PreparedSite,
    finetuning: Finetuning,
    seed: int,
    checkpoint: Path,
    summary: Path,
    predictions: Path,
    stamp: Stamp,
    segmenter: Path | None = None,
) -> None:
    resume = ResumeFile.beside(checkpoint, str(stamp))
    Transfer(target, finetuning, seed, checkpoint, summary, predictions, resume, segmenter).finetune(
        pretrained
    )
