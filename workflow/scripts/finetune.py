from pathlib import Path

from pipeline_lib.job import Stamp, run_job
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.finetune import finetune
from pipeline_lib.training.settings import Finetuning, PreparedSite


@run_job
def main(
    pretrained: Path,
    target: PreparedSite,
    finetuning: Finetuning,
    seed: int,
    output: Path,
    summary: Path,
    stamp: Stamp,
) -> None:
    finetune(pretrained, target, finetuning, seed, output, summary, ResumeFile.beside(output, str(stamp)))
