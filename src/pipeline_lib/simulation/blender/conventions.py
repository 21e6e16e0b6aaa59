"""What the names in a .blend file mean."""

import re
from typing import Literal, get_args

RadioMaterial = Literal[
    "brick", "ceiling_board", "chipboard", "concrete", "floorboard", "glass",
    "marble", "metal", "plasterboard", "plywood", "wood",
]  # fmt: skip
RADIO_MATERIALS: tuple[str, ...] = get_args(RadioMaterial)
MATERIAL_PREFIX = "itu_"  # as in scenes made for Sionna RT

CAMERA = re.compile(r"cam(?:era)?_?(\d+)")
STATION = re.compile(r"bs_?(\d+)")
USER = re.compile(r"user()")


def plain(name: str) -> str:
    """A name without its letter case, its choice of separator, or the `.001` that Blender gives a copy."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"\.\d{3,}$", "", name).strip().casefold())


def radio_material(name: str) -> str | None:
    material = plain(name).removeprefix(MATERIAL_PREFIX)
    return material if material in RADIO_MATERIALS else None
