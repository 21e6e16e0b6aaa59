from pathlib import Path

from pipeline_lib.evaluation.settings import Scoring
from pipeline_lib.evaluation.site_scores import SiteScorer
from pipeline_lib.job import run_job
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.settings import Split


@run_job
def main(
    scoring: Scoring, radio: Radio, model: Model, split: Split, tuning_share: float, output: Path
) -> None:
    SiteScorer(scoring, radio, model).write(split, tuning_share, output)
