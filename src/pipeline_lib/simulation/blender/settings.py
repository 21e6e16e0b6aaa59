"""A site that is a .blend file. The config names its trajectories, so planning never opens Blender."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, StringConstraints, model_validator

from pipeline_lib.formats.file_patterns import in_natural_order
from pipeline_lib.settings import ExpandedPath, Settings, Vector
from pipeline_lib.simulation.blender.conventions import RadioMaterial

TrajectoryName = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]*$", max_length=100)]


class Take(Settings):
    """The stretch of a file's animation that is one trajectory."""

    scene: str | None = None  # None is the scene that was open when the file was saved
    frames: tuple[NonNegativeInt, NonNegativeInt] | None = None  # first and last; None is the scene's range

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.frames and self.frames[0] > self.frames[1]:
            raise ValueError("`frames` is the first frame and then the last")
        return self


class BlendSite(Settings):
    file: ExpandedPath
    trajectories: Annotated[dict[TrajectoryName, Take], Field(min_length=1)] = Field({"000": Take()})
    materials: dict[str, RadioMaterial] = Field({})  # by class, where a material's name gives none
    bounds_m: tuple[Vector, Vector] | None = None  # None is the static objects' extent, floor to ceiling
    renderer: Literal["blender", "builtin"] = "blender"  # builtin is the factory's ray caster
    program: ExpandedPath | None = None  # a `blender` executable, in place of the `bpy` package

    def trajectory_names(self) -> list[str]:
        return in_natural_order(self.trajectories)
