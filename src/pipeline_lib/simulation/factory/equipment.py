"""What each kind of object looks like. The paper gives no sizes, so these are plausible ones."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.scene import Body, merged_mesh

Span = tuple[float, float]
Box = tuple[Span, Span, Span]
Colour = tuple[float, float, float]

CLASSES = ("floor", "column", "beam", "machine_tool", "controller", "bucket", "arm", "vehicle")

# Outward triangles over the corners in the order of `product`.
BOX_TRIANGLES = np.array(
    [(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1),
     (2, 3, 7), (2, 7, 6), (0, 2, 6), (0, 6, 4), (1, 5, 7), (1, 7, 3)]
)  # fmt: skip

CONCRETE, PALE = (0.55, 0.54, 0.52), (0.78, 0.78, 0.76)
BLUE, GREEN, OXIDE = (0.22, 0.38, 0.68), (0.25, 0.52, 0.38), (0.58, 0.24, 0.18)
ORANGE, YELLOW = (0.88, 0.45, 0.12), (0.86, 0.72, 0.16)
PAINT_SPREAD = 0.05

# Every paint is shared between two classes, so that colour alone does not tell the class.
PAINTS = {
    "floor": (CONCRETE,),
    "column": (CONCRETE, BLUE),
    "beam": (OXIDE, YELLOW),
    "machine_tool": (GREEN, PALE),
    "controller": (PALE, BLUE),
    "bucket": (GREEN, ORANGE),
    "arm": (ORANGE, OXIDE),
    "vehicle": (YELLOW, BLUE),
}


@dataclass(frozen=True)
class Model:
    """Boxes about an origin on the floor, with +x forward."""

    class_name: str
    boxes: tuple[Box, ...]
    material: str = "metal"

    @property
    def size_m(self) -> tuple[float, float]:
        """The length and width of a rectangle about the origin that holds it."""
        length_m, width_m, _ = 2 * np.abs(self.boxes).max(axis=(0, 2))
        return float(length_m), float(width_m)

    def body(self, name: str, pose: NDArray[np.float64], random: np.random.Generator) -> Body:
        """The model, freshly painted, at one pose (4, 4) or at one per frame (frames, 4, 4)."""
        paint = random.choice(PAINTS[self.class_name]) + random.uniform(-PAINT_SPREAD, PAINT_SPREAD, 3)
        looks = (name, self.class_name, self.material, tuple(paint.round(3).tolist()))
        fixed = pose.ndim == 2
        parts = [
            Body(*looks, np.array(list(product(*box)), float), BOX_TRIANGLES, pose[None] if fixed else None)
            for box in self.boxes
        ]
        return Body(*looks, *merged_mesh(parts), None if fixed else pose)


MACHINE_TOOL = Model(
    "machine_tool",
    (((-4.2, 4.2), (-2.4, 2.4), (0, 3.8)), ((-3.4, 1.4), (-1.8, 1.8), (3.7, 5.6))),
)
CONTROLLER = Model("controller", (((-1.2, 1.2), (-0.6, 0.6), (0, 3.2)),))
BUCKET = Model("bucket", (((-0.8, 0.8), (-0.8, 0.8), (0, 1.3)),))
ARM = Model(
    "arm",
    (
        ((-0.55, 0.55), (-0.55, 0.55), (0, 5.2)),
        ((-0.9, 2.7), (-0.35, 0.35), (4.7, 5.6)),
        ((2.0, 2.6), (-0.3, 0.3), (2.6, 4.8)),
    ),
)
TRUCK = Model("vehicle", (((-1.9, 0.7), (-1.0, 1.0), (0.2, 3.4)), ((0.6, 1.9), (-0.9, 0.9), (0.25, 2.2))))
CART = Model("vehicle", (((-1.2, 1.2), (-0.7, 0.7), (0.2, 0.9)), ((-0.5, 0.5), (-0.5, 0.5), (0.8, 1.3))))
ANTENNA_HEIGHT_M = 1.6
