from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.sensing.motion import write_dynamic_masks
from pipeline_lib.sensing.motion_settings import Motion


@run_job
def main(maps: Path, motion: Motion, model_window: int, masks: Path) -> None:
    write_dynamic_masks(maps, motion, masks, model_window)
