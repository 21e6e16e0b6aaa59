from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from pipeline_lib.settings import Settings

Share = Annotated[float, Field(gt=0, lt=1)]
LabelFraction = Annotated[float, Field(ge=0, lt=1)]
SplitMethod = Literal["trajectory", "random"]


class Split(Settings):
    method: SplitMethod = "trajectory"  # random leaks, and is there to compare with the paper
    validation_share: Share = 0.2
    labels: Literal["even", "random"] = "even"  # how a target's are picked from the frames that may be used
    tile_m: PositiveFloat = 20.0
    buffer_m: NonNegativeFloat = 3.0


class Training(Settings):
    epochs: PositiveInt = 40
    learning_rate: PositiveFloat = 3e-3
    batch_windows: Annotated[int, Field(ge=4)] = 32
    fresh_frames: PositiveFloat = 1  # per window and step; below 1, only that share of the windows has one
    frame_step: PositiveInt = 1  # until the test, this many consecutive frames share one's features
    curve_points: NonNegativeInt = 0  # epochs whose weights are scored on the test links afterwards
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bfloat16: bool = True


class Finetuning(Training):
    label_fraction: LabelFraction = 0.3
    tuning_share: Share = 0.375


class GeometryTraining(Settings):
    """These stand in for `epochs` and `learning_rate` of `pretrain` and `finetune`."""

    pretrain_epochs: PositiveInt = 8
    pretrain_learning_rate: PositiveFloat = 5e-3
    finetune_epochs: PositiveInt = 12
    finetune_learning_rate: PositiveFloat = 0.08


class Flaws(Settings):
    """Errors put into what predictors are told of a site. Its labels and their scoring stay true."""

    position_noise_m: NonNegativeFloat = 0  # standard deviation along x and along y, new in each frame
    array_rotation_deg: NonNegativeFloat = 0  # of each base station, about a random axis


class PreparedTrajectory(Settings):
    """The outputs of the stages before training."""

    name: str
    track: Path
    labels: Path
    masks: Path | None = None
    objects: Path | None = None
    segmentation_scores: Path | None = None
    flaws: Flaws = Flaws()


class PreparedSite(Settings):
    name: str
    trajectories: tuple[PreparedTrajectory, ...]
    voxels: Path | None = None
    surfaces: Path | None = None
