"""Folders as researchers have them: none needs a file renamed."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.file_patterns import matches
from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.formats.raw_site import open_site
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import direct_pairs
from pipeline_lib.sites.channels import write_site_channels
from tests.sites.folders import (
    FRAMES,
    RADIO,
    STATIONS,
    STATIONS_M,
    checked,
    describe,
    labelled,
    parsed,
    problems,
    user_m,
    write_frames,
    write_positions,
    write_rays,
    write_runs,
    write_text,
    write_trajectory,
)


@pytest.fixture
def site(tmp_path):
    return tmp_path / "my site [1]"


def pairs(labels):
    labels = labels.sort_by([("frame", "ascending"), ("tx_set", "ascending")])
    return (2 * labels["tx_beam"].to_numpy() + labels["rx_beam"].to_numpy()).tolist()


def pointed(steps, tx_deg=(0, 0, 0), rx_deg=(0, 0, 0)):
    """The pairs of direct paths, by frame and then station."""
    tx_m = np.array([place for _ in steps for place in STATIONS_M.values()])
    rx_m = np.repeat([user_m(step) for step in steps], 2, axis=0)
    turns = (rotation(np.tile(angles, (len(tx_m), 1))) for angles in (tx_deg, rx_deg))
    return direct_pairs(tx_m, rx_m, RADIO, *turns)[:, 0].tolist()


def test_rays_alone_give_positions_stations_and_labels(site, tmp_path):
    write_runs(site)
    assert problems(site) == []
    track, labels = labelled(site, tmp_path)
    assert track["x_m"].to_pylist() == [user_m(frame)[0] for frame in FRAMES]
    assert [tuple(each["position_m"]) for each in table_metadata(track)["stations"]] == [*STATIONS_M.values()]
    assert pairs(labels) == pointed(FRAMES)


def test_heading_and_mountings_turn_the_arrays(site, tmp_path):
    write_runs(site)
    write_positions(site / "positions.csv", heading_deg=140)
    stations = [station | {"orientation_deg": [180, 0, 0]} for station in STATIONS]
    _, labels = labelled(site, tmp_path, base_stations=stations, user_orientation_deg=[30, 0, 0])
    assert pairs(labels) == pointed(FRAMES, (180, 0, 0), (170, 0, 0))
    assert pairs(labels) != pointed(FRAMES, (180, 0, 0)) and pairs(labels) != pointed(
        FRAMES, rx_deg=(170, 0, 0)
    )


def test_check_leads_from_a_blender_and_insite_folder_to_its_description(site):
    write_runs(site / "insite")
    write_frames(site, "render/{camera}/Image{frame:04d}.png", range(1, 13))
    (hint,) = problems(site)
    assert "Set `files.images` to 'render/left/Image{frame}.png', with {camera}" in hint
    keys = {"files": {"images": "render/{camera}/Image{frame}.png"}, "camera_grid": [["left", "right"]]}
    (hint,) = problems(site, **keys)
    assert "set `image_frame_offset: -1`" in hint
    describe(site, image_frame_offset=-1, **keys)
    assert problems(site) == []
    assert open_site(site).trajectory("main").images()[0]["left"].name == "Image0001.png"


def test_rays_numbered_from_0_meet_positions_numbered_from_1(site, tmp_path):
    write_runs(site)
    write_positions(site / "positions.csv", first=1, heading_deg=0)
    (hint,) = problems(site)
    assert "Set `ray_frame_offset: 1`" in hint
    assert problems(site, ray_frame_offset=1) == []
    _, labels = labelled(site, tmp_path, ray_frame_offset=1)
    assert labels["frame"].to_pylist()[::2] == list(range(1, 13))


def test_the_points_of_a_route_are_frames(site, tmp_path):
    write_rays(site / "study", [user_m(step) for step in FRAMES])
    (hint,) = problems(site)
    assert "Set `receivers` to route or grid" in hint
    write_frames(site, "images/{camera}/{frame:04d}.png", range(1, 13), ["top"])
    assert problems(site, receivers="route") == []
    track, labels = labelled(site, tmp_path, receivers="route")
    assert track["frame"].to_pylist() == list(range(1, 13))
    assert pairs(labels) == pointed(FRAMES)


def test_a_route_point_in_outage_is_no_missing_frame(site):
    write_rays(site, [user_m(0), None, user_m(2)])
    write_frames(site, "images/{camera}/{frame}.png", [1, 2, 3], ["top"])
    assert problems(site, receivers="route") == []


def test_each_route_is_a_track(site, tmp_path):
    write_rays(site, [user_m(step) for step in range(3)], rx_set=7)
    write_rays(site, [user_m(step) for step in range(5, 9)], rx_set=8)
    assert problems(site, receivers="route") == []
    track, labels = labelled(site, tmp_path, receivers="route")
    assert track["track"].to_pylist() == [7] * 3 + [8] * 4
    assert labels["track"] == labels["rx_set"]


def test_one_of_several_receivers_is_chosen(site, tmp_path):
    for frame in range(3):
        write_rays(site / f"run{frame}", [user_m(0), user_m(frame + 9)])
    assert problems(site, rx=2) == []
    assert pairs(labelled(site, tmp_path, rx=2)[1]) == pointed([9, 10, 11])


def test_sweeps_on_some_frames_win_over_rays(site, tmp_path):
    write_runs(site, range(3))
    write_positions(site / "positions.csv")
    write_text(site / "sweeps.csv", "frame,station,tx_beam,rx_beam\n10,bs2,3,1\n2,bs1,0,1\n")
    assert problems(site, base_stations=STATIONS) == []
    _, labels = labelled(site, tmp_path, base_stations=STATIONS)
    assert labels.select(["frame", "tx_set", "pairs"]).to_pydict() == {
        "frame": [2, 10],
        "tx_set": [1, 2],
        "pairs": [[1], [7]],
    }


def test_trajectories_in_plain_subfolders(site):
    for name in ("walk 1", "walk 2"):
        write_positions(site / name / "positions.csv")
    with pytest.raises(InputError, match=r"Set `files.trajectories: '\*'`"):
        open_site(site).trajectory_names()
    assert open_site(site, {"files": {"trajectories": "*"}}).trajectory_names() == ["walk 1", "walk 2"]
    with pytest.raises(InputError, match="no folder fits"):
        open_site(site, {"files": {"trajectories": "run*"}}).trajectory_names()


def test_numbered_trajectories_keep_the_order_of_their_numbers(site):
    for number in (10, 2, 1):
        write_positions(site / f"trajectories/run{number}/positions.csv")
    assert open_site(site).trajectory_names() == ["run1", "run2", "run10"]


def test_nested_trajectories_keep_distinct_names(site):
    for day in ("mon", "tue"):
        write_positions(site / "data" / day / "run1" / "positions.csv")
    opened = open_site(site, {"files": {"trajectories": "data\\*\\run*"}})
    assert opened.trajectory_names() == ["mon-run1", "tue-run1"]


@pytest.mark.parametrize(
    ("saved", "pattern"),
    [
        ("images/{camera}/{frame}.png", None),
        ("Images/{camera}/frame_{frame:04d}.PNG", None),
        ("out/{camera}_{frame:04d}.png", "out/{camera}_{frame}.png"),
        ("{camera}/{camera}_{frame}.png", "{camera}/{camera}_{frame}.*"),
        ("run{frame:05d}/{camera}.{frame}.png", "run{frame}/{camera}.{frame}.png"),
    ],
)
def test_frames_are_joined_by_number(site, saved, pattern):
    cameras = ("cam_1", "Camera.002")
    write_frames(site, saved, cameras=cameras)
    write_frames(site, saved.replace("{camera}", ".{camera}"), [3], cameras)
    found = open_site(site, {"files": {"images": pattern} if pattern else {}}).trajectory("main").images()
    assert list(found) == list(FRAMES)
    for frame, files in found.items():
        assert files == {camera: site / saved.format(camera=camera, frame=frame) for camera in cameras}


def test_a_frame_is_the_whole_number(tmp_path):
    write_text(tmp_path / "v2_shot120.png", "")
    assert [fields for _, fields in matches(tmp_path, "*{frame}.png")] == [{"frame": "120"}]


@pytest.mark.parametrize("name", ["site.yml", "Site.YAML", "site.yaml.txt"])
def test_the_description_is_found_as_editors_name_it(site, name):
    write_text(site / name, "frame_rate_hz: 5\nreceivers: route")
    description = open_site(site, {"receivers": "grid"}).description
    assert (description.frame_rate_hz, description.receivers) == (5, "grid")


def test_channels_are_turned_as_the_labels_are(site, tmp_path):
    for name in "ab":
        write_trajectory(site / "trajectories" / name)
    opened = open_site(site)
    rays = {name: parsed(opened.trajectory(name), tmp_path) for name in "ab"}
    write_site_channels(opened, rays, RADIO, tmp_path / "channels.h5", [0])
    with h5py.File(tmp_path / "channels.h5") as file:
        assert file["links/trajectory"].asstr()[:].tolist() == ["a"] * 24 + ["b"] * 24
        channels = file["H"][:24, 0]
    rx_book, tx_book = (np.fft.ifft(np.eye(size)) for size in (2, 4))
    gains = np.abs(rx_book.conj().T @ channels @ tx_book).transpose(0, 2, 1).reshape(24, -1)
    assert gains.argmax(axis=1).tolist() == pairs(labelled(site, tmp_path)[1])


def test_listing_a_site_imports_nothing_heavy():
    code = "import sys, pipeline_lib.formats.raw_site; print({'numpy', 'pyarrow', 'PIL'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "receivers", "holds"),
    [
        ("chicago", "grid", "4480 frames"),
        ("los_angeles", "grid", "4617 frames"),
        ("street_60ghz", "grid", "3969 frames"),
        ("aachen_routes", "route", "35 frames (1-18) in 2 tracks"),
        ("rosslyn_3.2", "route", "10 frames"),
        ("legacy_no_phase", "route", "15 frames"),
    ],
)
def test_real_exports_raise_no_alarm(real_data, name, receivers, holds):
    check = checked(real_data / "insite" / name, receivers=receivers)
    assert check.problems == []
    assert holds in check.holdings[1]
