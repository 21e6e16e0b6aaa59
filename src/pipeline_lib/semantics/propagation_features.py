"""Semantics that know about propagation: Fresnel clearance, mirror points and visibility from both ends."""

from dataclasses import replace

import numpy as np

from pipeline_lib.geometry.boxes import CENTRE, YAW, Floats, separations_m, turned
from pipeline_lib.geometry.free_paths import WAVELENGTH_M, free_paths
from pipeline_lib.geometry.multipath import (
    FAR_M,
    Routes,
    Turn,
    edge_routes,
    encounters,
    face_routes,
    hall_routes,
    two_face_routes,
)
from pipeline_lib.semantics.description import ANTENNAS, Description
from pipeline_lib.semantics.samples import Sample

HALL_PATHS, FACE_PATHS, EDGE_PATHS = 63, 96, 48
GRAZE_M = 1e-4  # a path that only touches a box is clear of it
FAINTEST_DB = -50.0  # below the unblocked direct path


def describe(sample: Sample) -> Description:
    """A box's first feature is the gain of its best clear path."""
    hall = replace(sample.hall, sides=sample.hall.sides_around(sample.tx_m, sample.rx_m))
    boxes, tx_m, rx_m = hall.own_boxes(sample.boxes), hall.inside_m(sample.tx_m), hall.inside_m(sample.rx_m)
    link = boxes[None], tx_m[None], rx_m[None]
    routes = Routes.joined(
        hall_routes(hall, *link[1:], HALL_PATHS),
        face_routes(hall, *link, FACE_PATHS, bounces=2),
        two_face_routes(hall, *link),
        edge_routes(hall, *link, EDGE_PATHS),
    )
    free, met = free_paths(routes), encounters(hall, routes, boxes[None])
    clearance_m = np.full(routes.exists.shape[1], FAR_M)
    np.minimum.at(clearance_m, met.path, met.clearance_m)
    slack_m = np.where(routes.exists[0], np.minimum(clearance_m, routes.margin_m[0]) + GRAZE_M, -FAR_M)
    free_db = free.gain_db[0] - free.gain_db[0, 0]
    gain_db = np.where(slack_m > 0, free_db, FAINTEST_DB).clip(min=FAINTEST_DB)
    over_edge = routes.turns[0, :, 0] == Turn.EDGE
    zone_m = np.sqrt(WAVELENGTH_M * free.length_m[0, 0]) / 2  # the first Fresnel zone's widest radius

    def total_db(chosen: np.ndarray) -> Floats:
        return 10 * np.log10(chosen @ 10 ** (gain_db / 10) + 10 ** (FAINTEST_DB / 10))

    by_box = routes.box[0] == np.arange(len(boxes))[:, None]
    kinds = np.array([slack_m > 0, routes.box[0] < 0, by_box.any(axis=0) & ~over_edge, over_edge]) & (
        slack_m > 0
    )
    totals_db = total_db(kinds) + free.gain_db[0, 0]
    vector = np.array([*totals_db, gain_db.max(), np.tanh(clearance_m[0] / zone_m / 3)])

    best = np.where(by_box, gain_db + 0.01 * slack_m, -np.inf).argmax(axis=1)
    has_path = by_box.any(axis=1) & (slack_m[best] > 0)
    best_db, mirrored = np.where(has_path, gain_db[best], FAINTEST_DB), by_box & ~over_edge
    own = np.column_stack(
        [
            best_db,
            (best_db - best_db.max()).clip(min=-10),
            best_db == best_db.max(),
            np.where(mirrored, gain_db, FAINTEST_DB).max(axis=1),
            np.where(mirrored, slack_m, -FAR_M).max(axis=1).clip(-1, 0.3),
            has_path & over_edge[best],
            has_path * np.abs(free.departure[0, best, 2]),
            np.tanh(separations_m(boxes, tx_m, rx_m).max(axis=0) / zone_m / 3),
            *(_visibility(boxes, end_m) for end_m in (tx_m, rx_m)),
            *(np.log(np.linalg.norm(boxes[CENTRE] - end_m, axis=1) + 0.1) for end_m in (tx_m, rx_m)),
            2 * boxes[:, 5],
        ]
    )
    ways = (
        turned(np.where(has_path[:, None], way[0, best], boxes[CENTRE] - end_m), hall.box[YAW])
        for way, end_m in ((free.departure, tx_m), (free.arrival, rx_m))
    )
    return Description(vector, np.pad(own, ((ANTENNAS, 0), (0, 0))), *ways)


def _visibility(boxes: Floats, end_m: Floats) -> Floats:
    """How clear of the other boxes the line from an antenna to the middle of each box's top is."""
    top_m = boxes[CENTRE] + boxes[:, 5:6] * [0, 0, 1]
    clearance_m = separations_m(boxes, end_m, top_m[:, None]).max(axis=0)
    return np.tanh(np.where(np.eye(len(boxes), dtype=bool), FAR_M, clearance_m).min(axis=1))
