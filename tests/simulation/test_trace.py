from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.path_search import search_paths
from pipeline_lib.simulation.settings import Factory, Tracing
from pipeline_lib.simulation.sionna_world import World
from pipeline_lib.simulation.trace import trace_trajectory
from tests.simulation import plain
from tests.simulation.scenes import box, file_bytes, scene_of, site_with

LIGHT_M_S = 299_792_458
WAVELENGTH_M = LIGHT_M_S / 28e9
FACTORY = Factory(seed=100, frames=22)
STATIONS_M = [station.position_m for station in FACTORY.base_stations]


def traced(folder, bodies, station_m, users_m):
    """Each frame's rows of the ray table, as a user would read them back."""
    trace_trajectory(scene_of(bodies, users_m), site_with(station_m), Tracing(), folder)
    rows = pa.concat_tables(table.rays for table in read_export(folder / "rays")).to_pylist()
    return [[row for row in rows if row["frame"] == frame] for frame in range(len(users_m))]


def gain(row):
    return 10 ** (row["power_dbm"] / 20) * np.exp(1j * np.deg2rad(row["phase_deg"]))


def friis(line_m):
    """The complex amplitude between upright half-wave dipoles, whose directivity is 1.64."""
    distance_m = np.linalg.norm(line_m)
    cosine = line_m[2] / distance_m
    directivity = 1.641 * np.cos(np.pi / 2 * cosine) ** 2 / (1 - cosine**2)
    carrier = np.exp(-2j * np.pi * distance_m / WAVELENGTH_M)
    return directivity * WAVELENGTH_M / (4 * np.pi * distance_m) * carrier


def links(scene, found, tracing, steps):
    return plain.strongest_by_link(scene, STATIONS_M, found, tracing, steps)


@pytest.fixture(scope="module")
def factory_paths():
    scene = factory_scene(FACTORY, 1)
    return scene, list(search_paths(World(scene, STATIONS_M, Tracing()), len(scene.frames), Tracing()))


def test_free_space_gives_friis_and_the_angles_of_the_direct_line(tmp_path):
    station_m, users_m = (1, 2, 14), [(4, 6, 2), (-9, 2, 14), (1, -8, 4)]
    angles_deg = [(157.380, 53.130, 22.620, -126.870), (90, 180, 90, 0), (135, -90, 45, 90)]
    for [row], user_m, expected_deg in zip(
        traced(tmp_path, [], station_m, users_m), users_m, angles_deg, strict=True
    ):
        line_m = np.subtract(user_m, station_m)
        assert gain(row) == pytest.approx(friis(line_m), rel=3e-3)
        assert row["delay_s"] == pytest.approx(np.linalg.norm(line_m) / LIGHT_M_S, rel=1e-7, abs=0)
        names = [f"{end}_{angle}_deg" for end in ("aod", "aoa") for angle in ("zenith", "azimuth")]
        assert [row[name] for name in names] == pytest.approx(expected_deg, abs=1e-3)


@pytest.mark.parametrize(
    ("material", "permittivity", "conductivity_s_m"),
    [("metal", 1, 1e7), ("concrete", 5.24, 0.0462 * 28**0.7822)],
)
@pytest.mark.parametrize("origin_m", [(0, 0, 0), (400_000, 5_000_000, 300)])
def test_the_ground_reflects_by_fresnel(tmp_path, material, permittivity, conductivity_s_m, origin_m):
    ground = box(np.array([(-90, 90), (-90, 90), (-1, 0)]) + np.array(origin_m)[:, None], material)
    ranges_m = np.linspace(8, 40, 18)
    users_m = [np.add((range_m, 0, 2), origin_m) for range_m in ranges_m]
    frames = traced(tmp_path, [ground], tuple(np.add((0, 0, 8), origin_m).tolist()), users_m)
    relative = permittivity - 1j * conductivity_s_m / (2 * np.pi * 28e9 * 8.854187817e-12)
    for rows, range_m in zip(frames, ranges_m, strict=True):
        [row] = [row for row in rows if row["interactions"].replace("Tx-", "").replace("-Rx", "") == "R"]
        incidence = np.arctan2(range_m, 10)
        root = np.sqrt(relative - np.sin(incidence) ** 2)
        fresnel = (relative * np.cos(incidence) - root) / (relative * np.cos(incidence) + root)
        assert gain(row) == pytest.approx(fresnel * friis(np.array([range_m, 0, 10])), rel=0.02)
        assert row["aod_zenith_deg"] == pytest.approx(180 - np.rad2deg(incidence), abs=0.01)
        assert row["aoa_zenith_deg"] == pytest.approx(180 - np.rad2deg(incidence), abs=0.01)


def test_a_passing_screen_cuts_the_direct_path_and_diffracts_as_a_knife_edge(tmp_path):
    offsets_m = np.linspace(-1.9, 1.9, 20)
    pillar = box([(-1, 1), (-1, 1), (-9, 9)], shifts_m=[(10, y, 0) for y in offsets_m])
    to_thin_diamond = np.array([(0.01, 0.5, 0), (-0.01, 0.5, 0), (0, 0, 1)])
    screen = replace(pillar, vertices_m=pillar.vertices_m @ to_thin_diamond)
    frames = traced(tmp_path, [screen], (0, 0, 0), [(20, 0, 0)] * 20)
    for rows, offset_m in zip(frames, offsets_m, strict=True):
        direct = [row for row in rows if row["delay_s"] < 20.0001 / LIGHT_M_S]
        assert len(direct) == (abs(offset_m) > 1)
        if 0.4 < abs(offset_m) < 0.8:
            depth = (1 - abs(offset_m)) * np.sqrt(2 / WAVELENGTH_M * (1 / 10 + 1 / 10))
            loss_db = 6.9 + 20 * np.log10(np.hypot(depth - 0.1, 1) + depth - 0.1)  # ITU-R P.526
            free_dbm = 20 * np.log10(abs(friis(np.array([20, 0, 0]))))
            assert rows[0]["power_dbm"] == pytest.approx(free_dbm - loss_db, abs=1)


def test_a_user_shut_in_a_box_is_an_outage(tmp_path):
    assert traced(tmp_path, [box([(9, 11), (-1, 1), (-1, 1)])], (0, 0, 0), [(10, 0, 0)] * 2) == [[], []]
    table = pa.concat_tables(batch.links for batch in read_export(tmp_path / "rays"))
    assert table["paths"].to_pylist() == [0, 0]


def test_stacked_frames_give_the_paths_of_a_solve_per_frame(factory_paths):
    scene, found = factory_paths
    steps, every = [0, 5, 9, 16, 21], Tracing(kept_paths=200)
    expected = links(scene, plain.solve_each_frame(scene, STATIONS_M, Tracing(), steps), Tracing(), steps)
    stacked = links(scene, [found[step] for step in steps], every, steps)
    shares = list(map(plain.share_found, expected, stacked))  # the two shoot different rays
    assert min(shares) > 0.95 and np.mean(shares) > 0.99
    assert {path.interactions for link in expected for path in link} >= {(), ("R", "R", "R"), ("D",)}


def test_every_strong_path_is_one_that_a_denser_solve_confirms(factory_paths):
    scene, found = factory_paths
    dense = Tracing(rays_per_station=300_000, kept_paths=200)
    expected = links(scene, plain.solve_each_frame(scene, STATIONS_M, dense, [9]), dense, [9])
    assert min(map(plain.share_found, links(scene, [found[9]], Tracing(), [9]), expected)) > 0.9


def test_no_path_is_listed_twice(factory_paths):
    scene, found = factory_paths
    for link in links(scene, found, Tracing(), range(len(found))):
        assert len(link) == 25
        for first, second in combinations(link, 2):
            same_kind = first.interactions == second.interactions
            assert not same_kind or np.abs(first.points_m - second.points_m).max() > 0.002


def test_files_depend_neither_on_threads_nor_on_later_stacks(tmp_path, monkeypatch):
    scene, site = factory_scene(FACTORY, 0), factory_description(FACTORY)
    shorter = replace(scene, frames=scene.frames[:17], user_position_m=scene.user_position_m[:17])
    for threads, version in (("1", scene), ("3", shorter)):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        trace_trajectory(version, site, Tracing(), tmp_path / threads)
    whole, start = file_bytes(tmp_path / "1"), file_bytes(tmp_path / "3")
    assert (len(whole), len(start)) == (44, 34)
    assert start.items() <= whole.items()


def test_a_tall_scene_gets_fewer_storeys():
    tower = box([(0, 1), (0, 1), (0, 200)])
    assert World(scene_of([tower], [(5, 5, 1)]), [(9, 9, 9)], Tracing()).storeys == 2


def test_a_frequency_that_the_material_does_not_cover_is_refused():
    wall = box([(0, 1), (0, 1), (0, 1)], "concrete")
    with pytest.raises(InputError, match=r"tracing\.frequency_hz.*concrete"):
        World(scene_of([wall], [(5, 5, 1)]), [(9, 9, 9)], Tracing(frequency_hz=28))
