"""The paths that a link may have at the horizon, described in terms that mean the same at every site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pipeline_lib.columns import Columns
from pipeline_lib.formats.box_files import Sightings
from pipeline_lib.geometry.boxes import CENTRE, YAW, Floats, turned
from pipeline_lib.geometry.free_paths import free_paths
from pipeline_lib.geometry.hall import OPEN_M, Hall
from pipeline_lib.geometry.multipath import (
    FAR_M,
    Encounters,
    Routes,
    Turn,
    edge_routes,
    encounters,
    face_routes,
    hall_routes,
)

HALL_PATHS, FACE_PATHS, EDGE_PATHS = 24, 16, 12  # tried for each link
KEPT_PATHS = 20
NO_PATH_DB = -200.0
LONE = -2  # the family of a path over an edge, or by a box that may move
SCANNED, PADDING = 0, -1  # a box's group; each tier of the cameras' objects has the next
EDGE_BLUR_M = 0.02
SHADOW_DB = 30.0  # the first guess at what a blockage takes
DOUBT_DB = 8.0  # of that, what counts against keeping a path that only the cameras see blocked
OWN_FEATURES, GROUP_FEATURES = 19, 6
TURN_FEATURES = slice(7, 12)  # how many turns of each kind a path has


@dataclass(frozen=True)
class Candidates(Columns):
    """A row per link, and then an axis of paths, of which the first is the direct one."""

    departure: Floats  # unit vectors in the site's axes
    arrival: Floats  # pointing back along the path
    length_m: Floats
    gain_db: Floats  # a first guess, relative to the link's best; NO_PATH_DB where a row has fewer paths
    sign: Floats  # of the product of its reflection coefficients
    family: Floats  # paths of one family differ only by bounces in the hall, so their phases can be compared
    features: Floats


def feature_count(tiers: int) -> int:
    return OWN_FEATURES + (2 + tiers) + GROUP_FEATURES * (1 + tiers)


def propose(
    hall: Hall,
    scanned: Floats,
    seen: Sequence[Sightings],
    tiers: int,
    horizon: int,
    tx_m: Floats,
    rx_m: Floats,
) -> Candidates:
    """For ends (links, 3), the scan's boxes, and what the cameras saw `horizon` frames before."""
    boxes, group, speed_m = _boxes_ahead(hall, scanned, seen, horizon)
    tx_m, rx_m = hall.inside_m(tx_m), hall.inside_m(rx_m)
    routes = hall_routes(hall, tx_m, rx_m, HALL_PATHS)
    if boxes.size:
        faces = face_routes(hall, boxes, tx_m, rx_m, FACE_PATHS)
        routes = Routes.joined(routes, faces, edge_routes(hall, boxes, tx_m, rx_m, EDGE_PATHS))
    link = np.arange(len(tx_m))[:, None]
    touched = np.pad(group, ((0, 0), (0, 1)), constant_values=PADDING)[link, routes.box]
    exists = routes.exists & ((routes.box < 0) | (touched != PADDING))
    blockers = _worst_blockers(routes, encounters(hall, routes, boxes), boxes, group, speed_m, tiers)

    free = free_paths(routes)
    free_db, length_m = free.gain_db - free.gain_db[:, :1], free.length_m
    family = np.where((touched > SCANNED) | (routes.turns[..., 0] == Turn.EDGE), LONE, routes.box)

    blocked = expit(-blockers[..., 0] / EDGE_BLUR_M)
    scan_loss = np.maximum(blocked[..., SCANNED], expit(-routes.margin_m / EDGE_BLUR_M))
    camera_loss = np.maximum(blocked[..., 1:].max(axis=2, initial=0), 0.5 * (touched > SCANNED))
    promise_db = np.where(exists, free_db - SHADOW_DB * scan_loss - DOUBT_DB * camera_loss, -np.inf)
    promise_db[:, 0] = np.inf
    gain_db = np.where(exists, free_db - SHADOW_DB * np.maximum(scan_loss, 0.7 * camera_loss), NO_PATH_DB)
    gain_db = np.where(exists, gain_db - gain_db.max(axis=1, keepdims=True), NO_PATH_DB)

    features = np.dstack(
        [
            gain_db.clip(min=-60) / 20,
            free_db.clip(min=-60) / 20,
            np.log(length_m / length_m[:, :1]),
            np.log(length_m / 30),
            np.log(free.last_leg_m.clip(min=0.1) / 10) / 2,
            free.departure[..., 2],
            free.arrival[..., 2],
            *((routes.turns == turn).sum(axis=2) for turn in Turn if turn),
            *(np.where(routes.turns == turn, free.incidence, 0).max(axis=2) for turn in Turn if turn),
            np.tanh(routes.margin_m / 0.1),
            np.tanh(routes.margin_m),
            touched[..., None] == np.arange(PADDING, 1 + tiers),
            np.tanh(blockers[..., 0] / 0.1),
            *np.moveaxis(np.tanh(blockers / (0.6, 0.6, 0.3, 10, 3)), -1, 0),
        ]
    )
    kept = link, np.argsort(-promise_db, axis=1, kind="stable")[:, :KEPT_PATHS]
    directions = (turned(each[kept], hall.box[YAW]) for each in (free.departure, free.arrival))
    columns = (
        *directions,
        *(each[kept] for each in (length_m, gain_db, np.sign(free.amplitude), family, features)),
    )
    blanks = np.arange(KEPT_PATHS).clip(max=routes.exists.shape[1] - 1)
    found = Candidates(*(column[:, blanks].astype(np.float32) for column in columns))
    found.gain_db[:, routes.exists.shape[1] :] = NO_PATH_DB
    return found


def _boxes_ahead(
    hall: Hall, scanned: Floats, seen: Sequence[Sightings], horizon: int
) -> tuple[Floats, np.ndarray, Floats]:
    """Each link's boxes at the horizon in the hall's axes, their groups, and how far they move until then."""
    width = len(scanned) + max(len(each.tier) for each in seen)
    boxes, group, moved_m = (
        np.zeros((len(seen), width, 7)),
        np.full((len(seen), width), PADDING),
        np.zeros((len(seen), width, 2)),
    )
    boxes[CENTRE] = hall.box[CENTRE] + OPEN_M
    boxes[:, : len(scanned)], group[:, : len(scanned)] = scanned, SCANNED
    for link, each in enumerate(seen):
        own = link, slice(len(scanned), len(scanned) + len(each.tier))
        boxes[own], group[own], moved_m[own] = each.boxes, 1 + each.tier, horizon * each.step_m
    boxes[..., :2] += moved_m
    return hall.own_boxes(boxes), group, np.linalg.norm(moved_m, axis=-1)


def _worst_blockers(
    routes: Routes, met: Encounters, boxes: Floats, group: np.ndarray, moved_m: Floats, tiers: int
) -> Floats:
    """Of each group's nearest box: clearance, that from above, motion, distance from the user, and size."""
    box, user_m = boxes[met.link, met.box], routes.points_m[met.link, 0, -1]
    distance_m = np.linalg.norm(box[:, :2] - user_m[:, :2], axis=1)
    facts = np.column_stack(
        [met.clearance_m, met.sideways_m, moved_m[met.link, met.box], distance_m, np.hypot(*box[:, 3:5].T)]
    )
    worst = np.tile([FAR_M, FAR_M, 0, 0, 0], (*routes.exists.shape, 1 + tiers, 1))
    cell = np.ravel_multi_index((met.link, met.path, group[met.link, met.box]), worst.shape[:3])
    order = np.argsort(met.clearance_m)
    cells, first = np.unique(cell[order], return_index=True)
    worst.reshape(-1, facts.shape[1])[cells] = facts[order[first]]
    return worst
