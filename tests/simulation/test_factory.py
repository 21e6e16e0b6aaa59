from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from pipeline_lib.errors import InputError
from pipeline_lib.formats.scene_file import read_scene
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.simulation.factory.deployment import base_stations, route
from pipeline_lib.simulation.factory.equipment import PAINTS
from pipeline_lib.simulation.factory.footprints import Footprint
from pipeline_lib.simulation.factory.traffic import drive, truncated_normal
from pipeline_lib.simulation.lay_out import factory_description, factory_scene, lay_out_factory
from pipeline_lib.simulation.ray_casting import cast
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import HALL_M, Factory, WallStations
from tests.simulation.scenes import file_bytes

seeds = st.integers(0, 2**32)


def blocked(bodies, step, stations_m, user_m):
    lines_m = user_m - stations_m
    lengths_m = np.linalg.norm(lines_m, axis=1)
    rays = np.hstack([stations_m, lines_m / lengths_m[:, None]]).astype(np.float32)
    return cast(bodies, rays, step).distance_m < lengths_m


def test_a_quarter_to_a_half_of_the_demo_links_are_blocked_and_some_by_moving_bodies_alone():
    stations_m = np.array([station.position_m for station in Factory().base_stations])
    verdicts = []
    for seed, trajectories in {1: 2, 2: 2, 3: 2, 4: 2, 100: 5}.items():
        for trajectory in range(trajectories):
            scene = factory_scene(Factory(seed=seed, frames=120), trajectory)
            for step in range(0, 120, 10):
                user_m = scene.user_position_m[step]
                verdicts.append(
                    [blocked(part, step, stations_m, user_m) for part in (scene.fixed, scene.moving)]
                )
    by_fixed, by_moving = np.swapaxes(verdicts, 0, 1)
    assert 0.25 < (by_fixed | by_moving).mean() < 0.5
    assert (by_moving & ~by_fixed).mean() > 0.1


def test_draws_follow_the_truncated_normal_of_eq_26():
    random, spread = np.random.default_rng(0), 0.02**0.5
    draws = [truncated_normal(1.15, 0.02, 0.8, 1.2, random) for _ in range(5000)]
    assert stats.kstest(draws, stats.truncnorm(-0.35 / spread, 0.05 / spread, 1.15, spread).cdf).pvalue > 0.01


def test_heading_and_speed_follow_eq_27_and_28():
    positions_m, headings_deg = drive(np.zeros(2), np.array([1000.0, 0]), None, np.random.default_rng(0))
    steps_m = np.diff(positions_m, axis=0)
    np.testing.assert_allclose(
        np.rad2deg(np.arctan2(steps_m[:, 1], steps_m[:, 0])), headings_deg[1:], atol=1e-6
    )
    assert np.abs(headings_deg).max() <= 30 and np.abs(positions_m[:, 1]).max() <= 1
    unhindered = (np.abs(headings_deg) < 8) & (np.abs(positions_m[:, 1]) < 0.4)
    assert np.diff(headings_deg)[unhindered[:-1]].var() == pytest.approx(7.5, rel=0.1)
    speeds_m_s, spread = np.linalg.norm(steps_m, axis=1) * 20, 0.02**0.5
    before = speeds_m_s[:-1]
    ranks = stats.truncnorm.cdf(
        speeds_m_s[1:], (0.8 - before) / spread, (1.2 - before) / spread, before, spread
    )
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


@settings(max_examples=8)
@given(seeds)
def test_a_whole_route_has_the_papers_length_and_cast(seed):
    scene = factory_scene(Factory(seed=seed), 0)
    assert 350 <= len(scene.frames) <= 400
    fixed, moving = ([body.class_name for body in part] for part in (scene.fixed, scene.moving))
    assert [fixed.count(name) for name in ("machine_tool", "vehicle", "arm")] == [2, 1, 1]
    assert [moving.count(name) for name in ("vehicle", "arm")] == [5, 4]
    for body in scene.moving:
        for step in (0, -1):
            assert (body.vertices_at(step) >= 0).all() and (body.vertices_at(step) <= HALL_M).all()
        if body.class_name == "arm":
            turn = body.poses[1] @ np.linalg.inv(body.poses[0])
            assert abs(np.rad2deg(np.arcsin(turn[1, 0]))) <= 36 / 20
    vehicles = [body for body in scene.moving if body.class_name == "vehicle"]
    for first, second in combinations(vehicles, 2):
        assert np.linalg.norm(first.poses[:, :2, 3] - second.poses[:, :2, 3], axis=1).min() > 1.7


def test_rectangles_touch_only_within_the_gap():
    square = Footprint((2, 2), np.zeros(2))
    assert square.touches(Footprint((2, 2), np.array([2.2, 0])))
    assert not square.touches(Footprint((2, 2), np.array([2.4, 0])))
    assert square.touches(Footprint((2, 2), np.array([2.4, 0]), 45))
    assert not square.touches(Footprint((2, 2), np.array([2.0, 2.0]), 45))


def test_every_paint_serves_two_classes():
    paints = [paint for own in PAINTS.values() for paint in own]
    assert all(paints.count(paint) >= 2 for paint in paints)


@given(seeds, st.integers(1, 16))
def test_wall_stations_hang_on_walls_and_look_down_into_the_hall(seed, count):
    stations = base_stations(Factory(seed=seed, wall_stations=WallStations(count=count)))
    assert len(Factory(base_stations=stations).base_stations) == count
    for station in stations:
        x_m, y_m, z_m = station.position_m
        gaps_m = [x_m, y_m, HALL_M[0] - x_m, HALL_M[1] - y_m]
        assert min(gaps_m) == 0.5 and 4 <= z_m <= 8
        normal = rotation(station.orientation_deg)[:, 2]
        assert 4.99 < np.rad2deg(np.arcsin(-normal[2])) < 25.01
        assert normal[:2] @ [(1, 0), (0, 1), (-1, 0), (0, -1)][np.argmin(gaps_m)] > 0.85


@given(seeds)
def test_random_routes_take_turns(seed):
    routes = [route(Factory(seed=seed, random_routes=2), trajectory) for trajectory in range(3)]
    assert routes[0] == routes[2] != routes[1]


def test_the_given_route_and_stations_reach_the_site():
    station = {"name": "north", "tx_set": 4, "position_m": (9, 39, 5), "orientation_deg": (-90, 100, 0)}
    factory = Factory(routes=[{"start_m": (5, 10), "end_m": (5, 14)}], base_stations=[station])
    assert factory_description(factory).base_stations[0].orientation_deg == (-90, 100, 0)
    ends_m = factory_scene(factory, 0).user_position_m[[0, -1], :2]
    np.testing.assert_allclose(ends_m, [(5, 10), (5, 14)], atol=1)


@pytest.mark.parametrize(
    ("given_settings", "message"),
    [
        ({"routes": [{"start_m": (5, 5), "end_m": (30, 20)}]}, "from the same wall"),
        ({"routes": [{"start_m": (5, 5), "end_m": (5, 9)}], "random_routes": 2}, "not both"),
        ({"base_stations": [{"name": "a", "tx_set": 1, "position_m": (70, 5, 5)}]}, "inside the"),
        ({"base_stations": [{"name": "a", "tx_set": 1, "position_m": (7, 5, 5)}] * 2}, "its own name"),
        ({"wall_stations": {"height_m": (8, 4)}}, "lowest, highest"),
    ],
)
def test_impossible_settings_are_refused(given_settings, message):
    with pytest.raises(ValidationError, match=message):
        Factory(**given_settings)


def test_a_site_repeats_by_seed_and_keeps_its_trajectories_when_more_are_added(tmp_path):
    for name, seed, trajectories in (("one", 1, 1), ("two", 1, 2), ("other", 2, 1)):
        lay_out_factory(Factory(seed=seed, frames=5, trajectories=trajectories), tmp_path / name)
    one, two, other = (file_bytes(tmp_path / name) for name in ("one", "two", "other"))
    assert one.items() < two.items() and one != other
    (first, _), (second, _) = (open_scene(tmp_path / "two", name) for name in ("000", "001"))
    for read, made in zip(first.bodies, factory_scene(Factory(seed=1, frames=5), 0).bodies, strict=True):
        assert (read.name, read.material, read.colour) == (made.name, made.material, made.colour)
        np.testing.assert_array_equal(read.vertices_at(4), made.vertices_at(4))
    for here, there in zip(first.fixed, second.fixed, strict=True):
        np.testing.assert_array_equal(here.vertices_m, there.vertices_m)


def test_a_cut_scene_file_gets_a_message(tmp_path):
    lay_out_factory(Factory(frames=2), tmp_path)
    path = tmp_path / "trajectories/000/scene.npz"
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="not a readable scene file"):
        read_scene(path)
