"""How camera frames become class maps."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from pipeline_lib.settings import Settings

COMPACT_ENCODER = "compact"
FACTORY_CLASSES = ("floor", "column", "beam", "machine_tool", "controller", "bucket", "arm", "vehicle")


class Segmentation(Settings):
    classes: Annotated[tuple[str, ...], Field(min_length=2, max_length=255)] = (
        FACTORY_CLASSES  # background first
    )
    weights: Path | None = None
    encoder: str = COMPACT_ENCODER
    pretrained_encoder: bool = False
    decoder_channels: PositiveInt = 16
    epochs: PositiveInt = 10
    steps_per_epoch: PositiveInt = 200
    batch_size: Annotated[int, Field(ge=2)] = 16
    crop_px: Annotated[int, Field(ge=32, multiple_of=16)] = 64
    learning_rate: PositiveFloat = 0.01
    sampled_frames: PositiveInt = 96
    training_threads: PositiveInt = 1
    change_threshold: NonNegativeInt = 12
    refresh_frames: PositiveInt = 40
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bfloat16: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes names a class twice")
        if self.pretrained_encoder and self.encoder == COMPACT_ENCODER:
            raise ValueError("the compact encoder has no pretrained weights; choose one such as tu-resnet18")
        return self
