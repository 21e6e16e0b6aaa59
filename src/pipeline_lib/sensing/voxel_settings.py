"""Settings of the pseudo-image voxels."""

from typing import Annotated

from pydantic import Field

from pipeline_lib.settings import Settings

CellCount = Annotated[int, Field(ge=1, le=256)]


class Voxels(Settings):
    grid: tuple[CellCount, CellCount, CellCount] = (61, 41, 21)  # along x, y and z
