from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.semantics.settings import Learning
from pipeline_lib.semantics.site_samples import site_samples
from pipeline_lib.semantics.study import Comparison
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.training.settings import PreparedSite


@run_job
def main(
    raw: tuple[RawLocation, ...],
    sites: tuple[PreparedSite, ...],
    objects: Objects,
    frame_step: int,
    learning: Learning,
    radio: Radio,
    seed: int,
    metrics: Path,
    decisions: Path,
) -> None:
    *sources, target = zip((each.site() for each in raw), sites, strict=True)
    training = [sample for source in sources for sample in site_samples(*source, objects, frame_step)]
    comparison = Comparison(training, site_samples(*target, objects, None), learning, radio, seed)
    comparison.compare_semantics(decisions)
    comparison.scores.write(metrics)
