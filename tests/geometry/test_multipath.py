import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.geometry.boxes import box_between, holds, separations_m
from pipeline_lib.geometry.free_paths import free_paths
from pipeline_lib.geometry.hall import Hall
from pipeline_lib.geometry.multipath import (
    Turn,
    edge_routes,
    encounters,
    face_routes,
    hall_routes,
    two_face_routes,
)

HALL = Hall(box_between((-10, -5, -2), (10, 5, 2)), np.ones((2, 3), bool))
OPEN = Hall.open_around(np.zeros(3))
seeds = st.integers(0, 2**32)


def random_link(seed, count=6):
    random = np.random.default_rng(seed)
    centres_m = random.uniform((-7, -3, -1), (7, 3, 0), (count, 3))
    boxes = np.column_stack([centres_m, random.uniform(0.3, 1, (count, 3)), random.uniform(0, 3, count)])
    return boxes[None], *random.uniform((-9.5, -4.5, -1.5), (9.5, 4.5, 1.5), (2, 1, 3))


@given(seeds)
def test_clearance_agrees_with_points_along_the_segment(seed):
    (boxes,), start_m, end_m = random_link(seed, 30)
    points_m = (start_m + np.linspace(0, 1, 4000)[:, None] * (end_m - start_m))[:, None]
    clearance_m = separations_m(boxes, start_m, end_m).max(axis=0)
    assert holds(boxes, points_m).any(axis=0)[clearance_m < -0.01].all()
    assert not holds(boxes, points_m).any(axis=0)[clearance_m > 0].any()


def test_clearance_over_a_top_and_through_a_side():
    box, ends_m = box_between((0, -1, 0), (2, 1, 3)), np.array([(-5, 0, 3.4), (5, 0, 3.4)])
    assert separations_m(box, *ends_m).max() == pytest.approx(0.4)
    assert separations_m(box, *ends_m + np.array([0, 0.75, -2])).max() == pytest.approx(-0.25)


@given(seeds)
def test_every_reflection_obeys_the_mirror_law(seed):
    boxes, tx_m, rx_m = random_link(seed)
    found = hall_routes(HALL, tx_m, rx_m, 63), face_routes(HALL, boxes, tx_m, rx_m, 40, 2)
    for routes in (*found, two_face_routes(HALL, boxes, tx_m, rx_m)):
        sound = routes.exists & (routes.margin_m > 0)
        for points_m, turns in zip(routes.points_m[sound], routes.turns[sound], strict=True):
            on_limit = np.isclose(np.abs(points_m[1:-1]), HALL.box[3:6]).any(axis=1)
            if (on_limit & (turns == Turn.FACE)).any():
                continue  # its mirror point lay outside the hall
            ways = np.diff(points_m, axis=0)[: np.count_nonzero(turns) + 1]
            ways /= np.linalg.norm(ways, axis=1, keepdims=True)
            for turn, point_m, change in zip(turns, points_m[1:], np.diff(ways, axis=0), strict=False):
                normal = np.abs(change) / np.linalg.norm(change)
                if turn == Turn.FACE:  # upright or level
                    assert min(normal[2], 1 - normal[2]) < 1e-3
                else:
                    assert normal.max() == pytest.approx(1, abs=1e-3)
                    assert abs(point_m[normal.argmax()]) == pytest.approx(HALL.box[3 + normal.argmax()])


def test_a_floor_alone_gives_the_two_ray_model():
    floor = Hall(HALL.box, np.array([(0, 0, 1), (0, 0, 0)], bool))
    paths = free_paths(hall_routes(floor, np.array([(-8.0, 0, 2)]), np.array([(4.0, 0, -1)]), 24))
    assert paths.length_m[0] == pytest.approx([np.hypot(12, 3), 13])


def test_the_floor_reflects_nothing_at_brewsters_angle():
    floor, along_m = Hall(HALL.box, np.array([(0, 0, 1), (0, 0, 0)], bool)), 2 * np.sqrt(5.2)
    paths = free_paths(hall_routes(floor, np.array([(-along_m, 0, 0)]), np.array([(along_m, 0, 0)]), 2))
    assert paths.gain_db[0, 1] - paths.gain_db[0, 0] < -30


def test_a_blocked_link_finds_its_way_over_the_top_edge():
    wall = box_between((0, -9, -9), (0.001, 9, 1))[None, None]
    tx_m, rx_m = np.array([(-4.0, 0, 0)]), np.array([(3.0, 0, 0)])
    assert encounters(OPEN, hall_routes(OPEN, tx_m, rx_m, 1), wall).clearance_m == pytest.approx(
        [-1], abs=0.01
    )
    assert edge_routes(OPEN, wall, tx_m, rx_m, 1).points_m[0, 0, 1] == pytest.approx([0, 0, 1], abs=0.01)
