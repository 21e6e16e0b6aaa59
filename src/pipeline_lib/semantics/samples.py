"""A sample is one link among boxes, with what its rays say: the received power and the target scatterer."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.box_table import BOX_TABLE, read_box_table
from pipeline_lib.formats.insite.study import read_export, read_interaction_points
from pipeline_lib.formats.ray_table import LINE_OF_SIGHT, LINK_KEY, RayTable, concatenate
from pipeline_lib.geometry.boxes import HALF, Floats, box_between, to_box
from pipeline_lib.geometry.hall import Hall
from pipeline_lib.geometry.poses import rotation, zenith_azimuth_deg
from pipeline_lib.semantics.settings import Rooms

NO_TARGET = -1
ON_BOX_M, ON_HALL_M = 0.3, 0.02  # recovered boxes are rough, and walls are not

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    key: dict[str, Any]  # names the link in the table of decisions
    hall: Hall
    boxes: Floats
    tx_m: Floats
    rx_m: Floats
    rays: RayTable | None  # of this link alone, with `with_points`' column
    tx_rotation: Floats
    rx_rotation: Floats

    @property
    def power_dbm(self) -> float:
        """The paths' powers added, which leaves out fading that no description of the room could foretell."""
        if self.rays is None:
            return np.nan
        with np.errstate(divide="ignore"):
            return float(10 * np.log10((10 ** (self.rays.rays["power_dbm"].to_numpy() / 10)).sum()))

    def target(self) -> tuple[int, int]:
        """The first box on the strongest path that touches any, and how many stronger paths touch none."""
        paths = self.rays.rays.sort_by([("power_dbm", "descending")])["points_m"] if self.rays else []
        for rank, path in enumerate(paths):
            points_m = np.reshape(path.as_py(), (-1, 3))
            off_hall_m = np.abs(to_box(self.hall.box, points_m)[:, None] - self.hall.limits_m)
            for point_m in points_m[(off_hall_m > ON_HALL_M).all(axis=(1, 2))]:
                outside_m = (np.abs(to_box(self.boxes, point_m)) - self.boxes[HALF]).max(axis=1)
                if outside_m.min() < ON_BOX_M:
                    return int(np.abs(outside_m).argmin()), rank
        return NO_TARGET, len(paths)


def rays_of(samples: Sequence[Sample]) -> RayTable:
    return concatenate(sample.rays for sample in samples if sample.rays)


def rotations_of(samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    return np.array([each.tx_rotation for each in samples]), np.array([each.rx_rotation for each in samples])


def with_points(export: RayTable, folder: Path) -> RayTable:
    """The export of `folder`, with each path's interaction points as the column `points_m`."""
    points = pa.array([each.ravel() for each in read_interaction_points(folder)], pa.list_(pa.float64()))
    return RayTable(export.rays.append_column("points_m", points), export.links)


def each_link(table: RayTable) -> Iterator[tuple[dict[str, Any], RayTable]]:
    first = 0
    for row, link in enumerate(table.links.to_pylist()):
        yield link, RayTable(table.rays.slice(first, link["paths"]), table.links.slice(row, 1))
        first += link["paths"]


def room_samples(folders: Sequence[Path], rooms: Rooms) -> tuple[list[Sample], list[Sample]]:
    """The blocked links for training, and those with one of the test's counts of boxes."""
    hall, samples = Hall(box_between((0, 0, 0), rooms.size_m), np.ones((2, 3), bool)), []
    for folder in folders:
        boxes = read_box_table(folder / BOX_TABLE)
        export = with_points(concatenate(read_export(folder / "rays")), folder / "rays")
        for link, rays in each_link(export):
            chains = rays.rays["interactions"].to_pylist()
            if link["between_stations"] or not chains or LINE_OF_SIGHT in chains:
                continue
            if (frame := link["frame"]) not in boxes:
                raise InputError(
                    folder / BOX_TABLE, f"has no box in frame {frame}, which has rays", "Add them"
                )
            ends_m = np.array([[link[f"{end}_{axis}_m"] for axis in "xyz"] for end in ("tx", "rx")])
            if (np.abs(to_box(hall.box, np.vstack([ends_m, boxes[frame][:, :3]]))) > hall.box[HALF]).any():
                remedy = "Set semantics.rooms.size_m, and count metres from a corner of the floor"
                raise InputError(folder, f"frame {frame} has a box or an antenna outside the room", remedy)
            if (boxes[frame][:, 2] < boxes[frame][:, 5] / 2).any():
                cause = f"a box of frame {frame} reaches far below the floor"
                raise InputError(
                    folder / BOX_TABLE, cause, "Give z as the height of the box's centre, not of its base"
                )
            yaw_deg = float(zenith_azimuth_deg(ends_m[1] - ends_m[0])[1])
            facing = rotation([(yaw_deg, 90, 0), (yaw_deg + 180, 90, 0)])  # upright, and toward each other
            key = {name: link[name] for name in LINK_KEY}
            samples.append(Sample(key, hall, boxes[frame], ends_m[0], ends_m[1], rays, facing[0], facing[1]))
        log.debug("%s: %d links, and %d blocked ones so far", folder, len(export.links), len(samples))
    is_test = [len(sample.boxes) in rooms.test_counts for sample in samples]
    if all(is_test) or not any(is_test):
        cause = f"{sum(is_test)} of the {len(samples)} blocked links have {list(rooms.test_counts)} boxes"
        raise InputError(folders[0], cause, "Set semantics.rooms.test_counts to hold out some, and not all")
    sides = (
        [each for each, test in zip(samples, is_test, strict=True) if test == side] for side in (False, True)
    )
    return next(sides), next(sides)
