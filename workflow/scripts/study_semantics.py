from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.semantics.samples import room_samples
from pipeline_lib.semantics.settings import Learning, Rooms
from pipeline_lib.semantics.study import Comparison


@run_job
def main(
    own: Path | None,
    rooms: Rooms,
    learning: Learning,
    radio: Radio,
    seed: int,
    metrics: Path,
    roc: Path,
    decisions: Path,
    traced: tuple[Path, ...] = (),
) -> None:
    comparison = Comparison(*room_samples([own] if own else traced, rooms), learning, radio, seed)
    comparison.compare_semantics(decisions)
    comparison.compare_kernels()
    comparison.compare_with_images()
    comparison.scores.write(metrics)
    comparison.scores.draw(roc)
