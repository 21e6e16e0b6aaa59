"""The `semantics` section of the config: the study of paper 2."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from pipeline_lib.settings import ExpandedPath, Settings

BoxCount = Annotated[int, Field(ge=1, le=64)]


class Rooms(Settings):
    """A room with random boxes. Its corner is the origin."""

    seed: NonNegativeInt = 0
    size_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (15, 10, 3)
    training_samples: Annotated[int, Field(ge=14, le=90_000)] = 210
    test_samples: Annotated[int, Field(ge=3, le=9_000)] = 45
    training_counts: Annotated[tuple[BoxCount, ...], Field(min_length=1)] = (3, 5, 6, 7, 9, 10, 11)
    test_counts: Annotated[tuple[BoxCount, ...], Field(min_length=1)] = (4, 8, 12)

    def samples_by_count(self) -> dict[int, int]:
        """Each side's samples, shared evenly among its counts."""
        sides = (self.training_samples, self.training_counts), (self.test_samples, self.test_counts)
        shared = {
            n: len(range(i, total, len(counts))) for total, counts in sides for i, n in enumerate(counts)
        }
        return {count: samples for count, samples in shared.items() if samples}


class Learning(Settings):
    poor_share: Annotated[float, Field(gt=0, lt=1)] = 0.6  # of the training samples, by received power
    graph_mlps: PositiveInt = 3  # the paper has 8
    graph_layers: PositiveInt = 1  # hidden ones in each; the paper has 6
    graph_width: PositiveInt = 64  # the paper has 1024
    epochs: PositiveInt = 30


class Semantics(Settings):
    path: ExpandedPath | None = None  # a folder with boxes.csv and InSite exports, in place of random rooms
    rooms: Rooms = Rooms()
    learning: Learning = Learning()
    site_frame_step: PositiveInt = 8  # a source site gives a sample for every so many frames
    in_report: bool = False

    @model_validator(mode="after")
    def _counts_are_apart(self) -> Self:
        counts = self.rooms.training_counts + self.rooms.test_counts
        if not self.path and len(set(counts)) < len(counts):
            raise ValueError(
                "training_counts and test_counts name a number twice. Give each once, to one side"
            )
        return self
