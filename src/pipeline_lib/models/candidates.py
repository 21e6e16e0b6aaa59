"""The paths that a link may have at the horizon, described in terms that mean the same at every site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pipeline_lib.columns import Columns
from pipeline_lib.formats.box_files import Sightings
from pipeline_lib.geometry.boxes import CENTRE, YAW, Floats, to_box, turned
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
WAVELENGTH_M = 0.01
WALL_PERMITTIVITY = 5.2  # concrete's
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
    """For links with these ends (links, 3), the scan's boxes, and what the cameras saw `horizon` frames before."""
    boxes, group, speed_m = _boxes_ahead(hall, scanned, seen, horizon)
    tx_m, rx_m = (to_box(hall.box, end_m).clip(*hall.limits_m * (1 - 1e-4)) for end_m in (tx_m, rx_m))
    routes = hall_routes(hall, tx_m, rx_m, HALL_PATHS)
    if boxes.size:
        faces = face_routes(hall, boxes, tx_m, rx_m, FACE_PATHS)
        routes = Routes.joined(routes, faces, edge_routes(hall, boxes, tx_m, rx_m, EDGE_PATHS))
    link = np.arange(len(tx_m))[:, None]
    touched = np.pad(group, ((0, 0), (0, 1)), constant_values=PADDING)[link, routes.box]
    exists = routes.exists & ((routes.box < 0) | (touched != PADDING))
    blockers = _worst_blockers(routes, encounters(hall, routes, boxes), boxes, group, speed_m, tiers)

    legs_m = routes.legs_m
    lengths_m = np.linalg.norm(legs_m, axis=-1)
    ways = legs_m / lengths_m.clip(min=1e-9)[..., None]
    last_leg = (routes.turns != Turn.NONE).sum(axis=2)[..., None]
    departure, arrival = ways[:, :, 0], -np.take_along_axis(ways, last_leg[..., None], axis=2)[:, :, 0]
    length_m = lengths_m.sum(axis=2).clip(min=WAVELENGTH_M)
    incidence = np.linalg.norm(np.diff(ways, axis=2), axis=-1) / 2 * (routes.turns != Turn.NONE)
    amplitude = _free_amplitude(routes.turns, incidence, length_m, departure, arrival)
    free_db = 20 * np.log10(np.abs(amplitude / amplitude[:, :1]))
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
            np.log(np.take_along_axis(lengths_m, last_leg, axis=2).clip(min=0.1) / 10) / 2,
            departure[..., 2],
            arrival[..., 2],
            *((routes.turns == turn).sum(axis=2) for turn in Turn if turn),
            *(np.where(routes.turns == turn, incidence, 0).max(axis=2) for turn in Turn if turn),
            np.tanh(routes.margin_m / 0.1),
            np.tanh(routes.margin_m),
            touched[..., None] == np.arange(PADDING, 1 + tiers),
            np.tanh(blockers[..., 0] / 0.1),
            *np.moveaxis(np.tanh(blockers / (0.6, 0.6, 0.3, 10, 3)), -1, 0),
        ]
    )
    kept = link, np.argsort(-promise_db, axis=1, kind="stable")[:, :KEPT_PATHS]
    directions = (turned(each[kept], hall.box[YAW]) for each in (departure, arrival))
    columns = *directions, *(each[kept] for each in (length_m, gain_db, np.sign(amplitude), family, features))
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
    boxes[CENTRE], boxes[YAW] = to_box(hall.box, boxes[CENTRE]), boxes[YAW] - hall.box[YAW]
    return boxes, group, np.linalg.norm(moved_m, axis=-1)


def _worst_blockers(
    routes: Routes, met: Encounters, boxes: Floats, group: np.ndarray, moved_m: Floats, tiers: int
) -> Floats:
    """Of each group's nearest box: clearance, sideways clearance, motion, distance from the user, and size."""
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


def _free_amplitude(turns: np.ndarray, incidence: Floats, length_m: Floats, *ends: Floats) -> Floats:
    """Unblocked, between upright dipoles, with metal boxes. `incidence` holds the turns' cosines."""
    root = np.sqrt(WALL_PERMITTIVITY - 1 + incidence**2)
    facing = np.where(turns == Turn.WALL, 1, WALL_PERMITTIVITY) * incidence  # TE at walls, and TM otherwise
    coefficient = (facing - root) / (facing + root)
    in_hall = np.isin(turns, (Turn.WALL, Turn.FLOOR, Turn.CEILING))
    reflected = np.where(in_hall, np.copysign(np.abs(coefficient).clip(min=0.03), coefficient), 1).prod(
        axis=2
    )
    fresnel = 2 * np.sqrt((length_m - length_m[:, :1]).clip(min=0) / WAVELENGTH_M)
    knife_edge = np.where(turns[..., 0] == Turn.EDGE, 1 / (2 + np.pi * 2**0.5 * fresnel), 1)
    pattern = np.prod([np.hypot(end[..., 0], end[..., 1]).clip(min=0.03) ** 1.3 for end in ends], axis=0)
    return reflected * knife_edge * pattern / length_m
