"""Blender's colours are linear; those of bodies and images are sRGB."""

from collections.abc import Sequence
from typing import Any

from bpy_extras.node_shader_utils import PrincipledBSDFWrapper
from mathutils import Color

UNPAINTED = (0.8, 0.8, 0.8)


def linear(colour: Sequence[float]) -> tuple[float, float, float]:
    return tuple(Color(colour).from_srgb_to_scene_linear())


def paint_of(material: Any) -> tuple[float, float, float]:
    base = PrincipledBSDFWrapper(material).base_color if material else UNPAINTED
    red, green, blue = (round(min(level, 1), 3) for level in Color(base[:3]).from_scene_linear_to_srgb())
    return red, green, blue


def paint(material: Any, colour: Sequence[float]) -> None:
    PrincipledBSDFWrapper(material, is_readonly=False).base_color = linear(colour)
