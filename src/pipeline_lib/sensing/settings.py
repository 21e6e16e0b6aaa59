"""How camera frames become class maps."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from pipeline_lib.settings import ExpandedPath, Settings

COMPACT_ENCODER = "compact"
FACTORY_CLASSES = ("floor", "column", "beam", "machine_tool", "controller", "bucket", "arm", "vehicle")
STOCK_DEFAULTS = {"decoder_channels": 256, "pixel_step": 1, "crop_px": 256, "learning_rate": 0.001}

Classes = Annotated[tuple[str, ...], Field(min_length=2, max_length=255)]


class Segmentation(Settings):
    """Any encoder but the compact one takes STOCK_DEFAULTS in place of those below."""

    classes: Classes = FACTORY_CLASSES  # the background first
    weights: ExpandedPath | None = None  # a segmenter file or a state dict, used instead of training
    encoder: str = COMPACT_ENCODER  # or any of segmentation-models-pytorch, such as tu-resnet18
    pretrained_encoder: bool = False  # download the encoder's ImageNet weights
    decoder_channels: PositiveInt = 32
    pixel_step: Annotated[int, Field(ge=1, le=32)] | None = None  # None thins the sources to at most 512 px
    epochs: PositiveInt = 20  # a killed job resumes from the last one
    steps_per_epoch: PositiveInt = 500
    batch_size: Annotated[int, Field(ge=2)] = 12
    crop_px: Annotated[int, Field(ge=32, multiple_of=16)] = 48  # after thinning
    learning_rate: PositiveFloat = 0.01
    sampled_frames: PositiveInt = 135  # of all the sources together; held in memory
    training_threads: PositiveInt = 1  # the weights depend on this number, and not on --cores
    hysteresis: NonNegativeFloat = 2.0  # a pixel's last class has this lead in logits; 0 is Eq. 7 alone
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bfloat16: bool = True  # where the processor has it

    @model_validator(mode="before")
    @classmethod
    def _stock_defaults(cls, data: Any) -> Any:
        stock = isinstance(data, dict) and data.get("encoder", COMPACT_ENCODER) != COMPACT_ENCODER
        return STOCK_DEFAULTS | data if stock else data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes names a class twice. Name each once")
        if self.pretrained_encoder and self.encoder == COMPACT_ENCODER:
            raise ValueError("the compact encoder has no pretrained weights. Choose one such as tu-resnet18")
        return self
