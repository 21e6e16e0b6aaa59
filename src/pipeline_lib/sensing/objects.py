"""Boxes of the objects that the cameras see, moving or not, one frame at a time.

An object that stands on a spot and reaches some height hides the whole upright line from the floor to there.
So its footprint is where that line shows the object's class and never the background.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.formats.box_files import NOTHING_SEEN, Sightings
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.stitching import Pixels, Stitcher
from pipeline_lib.settings import Vector

CELL_M = 0.125
MOST_CELLS = 1024  # along a side; a larger floor gets larger cells
LEVELS = 5  # at which the upright line is looked at
EVIDENCE = 4  # of them must show the class
UNSEEN = 255
HIDDEN_M = 2.0  # the widest strip of an object that something overhead may hide
SMALLEST_M2 = 0.3
JUMP_M = 1.0  # the farthest that an object is followed from one frame to the next
TRAIL_FRAMES = 12

log = logging.getLogger(__name__)


@dataclass
class Tracker:
    """Each object's latest centres, oldest first."""

    trails_m: list[Floats] = field(default_factory=list)

    def steps_m(self, centres_m: Floats) -> Floats:
        """How far each object moves in a frame. A median, as a centre jumps when objects merge or part."""
        trails_m = []
        for centre_m in centres_m:
            apart_m = [np.hypot(*(trail_m[-1] - centre_m)) for trail_m in self.trails_m]
            followed = min(apart_m, default=np.inf) < JUMP_M
            earlier_m = (
                self.trails_m[np.argmin(apart_m)][1 - TRAIL_FRAMES :] if followed else np.empty((0, 2))
            )
            trails_m.append(np.vstack([earlier_m, centre_m]))
        self.trails_m, steps_m = trails_m, np.zeros_like(centres_m)
        for row, trail_m in enumerate(trails_m):
            if lag := len(trail_m) // 3:
                steps_m[row] = np.median(trail_m[lag:] - trail_m[:-lag], axis=0) / lag
        return steps_m


class ObjectLocator:
    """A gap in the frames' numbers starts the following of objects anew."""

    def __init__(
        self, stitcher: Stitcher, bounds_m: tuple[Vector, Vector], classes: Sequence[str], settings: Objects
    ) -> None:
        low_m, high_m = np.array(bounds_m)
        self._cell_m = max(CELL_M, (high_m - low_m)[:2].max() / MOST_CELLS)
        self._low_m, self._user_radius_m = low_m, settings.user_radius_m
        x_m, y_m = (np.arange(low_m[axis], high_m[axis], self._cell_m) + self._cell_m / 2 for axis in (0, 1))
        self._shape, self._tiers = (len(y_m), len(x_m)), []
        for number, tier in enumerate(settings.tiers):
            if tier.class_name in classes:
                levels_m = low_m[2] + np.linspace(0, tier.height_m, LEVELS)[:, None, None]
                pixels = stitcher.locate(np.stack(np.broadcast_arrays(x_m, y_m[:, None], levels_m), axis=-1))
                label = classes.index(tier.class_name)
                self._tiers.append((number, label, tier.height_m, pixels.reshape(LEVELS, -1)))
        self.restart()

    def restart(self) -> None:
        self._trackers = [Tracker() for _ in self._tiers]
        self._next_frame: int | None = None

    def step(self, frame: int, class_map: Pixels, users_m: Floats) -> Sightings:
        if frame != self._next_frame:
            self.restart()
        self._next_frame = frame + 1
        shown = np.append(class_map, np.uint8(UNSEEN))  # the pixel -1
        parts = [(NOTHING_SEEN.boxes, NOTHING_SEEN.step_m, NOTHING_SEEN.tier)]
        for (number, label, height_m, pixels), tracker in zip(self._tiers, self._trackers, strict=True):
            boxes = self._boxes(self._footprints(shown, label, pixels, users_m), height_m)
            parts.append((boxes, tracker.steps_m(boxes[:, :2]), np.full(len(boxes), number)))
        return Sightings(*map(np.concatenate, zip(*parts, strict=True)))

    def _footprints(self, shown: Pixels, label: int, pixels: NDArray, users_m: Floats) -> NDArray:
        """Another class may hide the object, so it counts neither for nor against."""
        footprints = np.zeros(self._shape, np.uint8)
        cells = np.flatnonzero((shown.take(pixels[[0, LEVELS // 2]]) == label).any(axis=0))
        lines = shown.take(pixels.take(cells, axis=1))
        footprints.flat[cells] = lines.all(axis=0) & ((lines == label).sum(axis=0) >= EVIDENCE)
        bridge = np.ones((2 * round(HIDDEN_M / 2 / self._cell_m) + 1,) * 2, np.uint8)
        cells = np.flatnonzero(cv2.morphologyEx(footprints, cv2.MORPH_CLOSE, bridge).view(bool))
        footprints.flat[cells] = shown.take(pixels.take(cells, axis=1)).all(axis=0)
        for user_m in np.reshape(users_m, (-1, 3)):
            centre = np.rint((user_m - self._low_m)[:2] / self._cell_m - 0.5).clip(-1e6, 1e6).astype(int)
            cv2.circle(footprints, centre.tolist(), round(self._user_radius_m / self._cell_m), 0, cv2.FILLED)
        return footprints

    def _boxes(self, footprints: NDArray, height_m: float) -> Floats:
        """Each has its footprint's centre and second moments, which a stray corner hardly moves."""
        boxes = []
        for outline in cv2.findContours(footprints, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            moments = cv2.moments(outline)
            if (area := moments["m00"]) * self._cell_m**2 >= SMALLEST_M2:
                centre = np.array([moments["m10"], moments["m01"]]) / area + 0.5
                variances, axes = np.linalg.eigh([[moments["mu20"], 0], [moments["mu11"], moments["mu02"]]])
                half = np.sqrt(3 * variances / area) + 0.5  # the outline joins the cells' centres
                centre_m, half_m = (np.append(each * self._cell_m, height_m / 2) for each in (centre, half))
                boxes.append([*self._low_m + centre_m, *half_m, np.arctan2(axes[1, 0], axes[0, 0])])
        return np.reshape(boxes, (-1, 7))


def object_locator(
    stitcher: Stitcher, site: SiteDescription, classes: Sequence[str], settings: Objects
) -> ObjectLocator | None:
    if not (site.bounds_m and any(camera.calibration for camera in site.cameras)):
        log.warning("the cameras are of no use to `geometry` without bounds_m and their calibration")
        return None
    if absent := sorted({tier.class_name for tier in settings.tiers} - set(classes)):
        log.warning(
            "objects.tiers names %s, which segmentation.classes lacks. Name your own", ", ".join(absent)
        )
    return ObjectLocator(stitcher, site.bounds_m, classes, settings)
