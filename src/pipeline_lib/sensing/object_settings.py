"""Which of the cameras' objects may block or reflect a path."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from pipeline_lib.settings import Settings


class Tier(Settings):
    """The parts of a class's objects that reach about this height."""

    class_name: str
    height_m: PositiveFloat


class Objects(Settings):
    tiers: Annotated[tuple[Tier, ...], Field(max_length=8)] = (
        Tier(class_name="vehicle", height_m=2.2),
        Tier(class_name="vehicle", height_m=3.4),
        Tier(class_name="arm", height_m=5.2),
    )
    user_radius_m: PositiveFloat = 1.5  # what stands this near the antenna is the user's own vehicle
