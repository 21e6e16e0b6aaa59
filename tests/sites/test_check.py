import json
import shutil

import numpy as np
import pytest

from pipeline_lib.cli import main
from pipeline_lib.formats.images import write_png
from pipeline_lib.formats.scans import write_scan
from tests.sites.folders import (
    FRAMES,
    STATIONS,
    STATIONS_M,
    describe,
    problems,
    user_m,
    write_frames,
    write_positions,
    write_rays,
    write_runs,
    write_text,
    write_trajectory,
)

IMAGE, MASK = "images/{camera}/{frame}.png", "masks/{camera}/{frame}.png"
BUT_5 = [frame for frame in FRAMES if frame != 5]


@pytest.fixture
def site(tmp_path):
    write_trajectory(tmp_path / "site")
    describe(tmp_path / "site", base_stations=STATIONS, camera_grid=[["left", "right"]])
    return tmp_path / "site"


def remove(site, pattern):
    for path in list(site.glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def append(path, text):
    write_text(path, path.read_text() + text)


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


# Each fault lies in a frame of its own, so that all can be made at once.
FAULTS = {
    "the images of left are missing frame 1.": lambda site: remove(site, "images/left/1.png"),
    "the masks of right are missing frame 2.": lambda site: remove(site, "masks/right/2.png"),
    "the rays are missing frame 3.": lambda site: remove(site, "rays/run00003"),
    "the rays of bs2 are missing frame 4.": lambda site: remove(site, "rays/run00004/study/*_02.*"),
    "the positions are missing frame 5.": lambda site: write_positions(site / "positions.csv", BUT_5),
    "frame 6 is a duplicate of line": lambda site: append(site / "positions.csv", "\n6,10,3,1.5,90"),
    "is a duplicate of frame 7 of left": lambda site: write_frames(site, IMAGE, ["007"], ["left"]),
    "is 9x9, but right's usual size is 8x8 (images of frame 8)": lambda site: write_frames(
        site, IMAGE, [8], ["right"], size=9
    ),
    "masks/left/9.png: the mask value 7": lambda site: write_frames(site, MASK, [9], ["left"], value=7),
    "in frame 10 the receiver is not where the positions say": lambda site: write_rays(
        site / "rays/run00010/study", [user_m(10.5)]
    ),
    "in frame 11 the transmitter (tx_set 1, tx 1) is at (0.000, 1.000, 8.000)": lambda site: write_runs(
        site / "rays", [11], {1: (0, 1, 8)}
    ),
    "images/right/0.png: the image cannot be read": lambda site: cut(site / "images/right/0.png"),
    "yet there is hall.ply. Set `files.scan`": lambda site: write_text(site / "hall.ply", ""),
    "yet there is sweeps.xlsx. Set `files.sweeps` to a copy saved as CSV": lambda site: write_text(
        site / "sweeps.xlsx", ""
    ),
}


def test_a_clean_site_is_summed_up(site, capsys, monkeypatch):
    monkeypatch.chdir(site.parent)
    assert main(["check", "site"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "site",
        "  scan: none",
        "  main: 12 frames (0-11), with heading; 2 base stations (bs1, bs2); rays of 24 links, 0 in outage; "
        "images of 12 frames from 2 cameras; masks of 12 frames from 2 cameras",
        "No problem found.",
    ]


@pytest.mark.parametrize("words", FAULTS)
def test_each_fault_gets_one_message(site, words):
    FAULTS[words](site)
    (message,) = problems(site)
    assert words in message


def test_all_faults_and_the_configs_are_listed_at_once(site, capsys):
    for make in FAULTS.values():
        make(site)
    sites = f"sites:\n  hall: {{path: '{site}'}}\n  gone: {{path: nowhere}}\n"
    text = sites + "segmentation: {classes: [a, b]}\nsead: 1"
    with pytest.raises(SystemExit, match=f"^{len(FAULTS) + 2} problems found"):
        main(["check", "--config", str(write_text(site.parent / "config.yaml", text))])
    printed = capsys.readouterr()
    expected = [
        *FAULTS,
        "config.yaml:5: `sead` is not a known key. Change it to `seed`",
        "nowhere: is not a folder",
    ]
    assert [words for words in expected if words not in printed.err] == []
    assert "main: 11 frames" in printed.out


def test_a_frame_that_no_file_has_is_told_once_and_may_be_allowed(site):
    for pattern in ("*/*/5.png", "rays/run00005"):
        remove(site, pattern)
    write_positions(site / "positions.csv", BUT_5)
    assert problems(site) == ["SITE: is missing frame 5. Add what is missing, or set `allow_gaps: true`."]
    assert problems(site, allow_gaps=True) == []


@pytest.mark.parametrize("words", [words for words in FAULTS if "missing" in words])
def test_allow_gaps_is_offered_only_where_it_helps(site, words):
    FAULTS[words](site)
    assert ("allow_gaps" in problems(site)[0]) == (problems(site, allow_gaps=True) == [])


def test_masks_may_cover_a_few_frames(site):
    remove(site, "masks/*/1*.png")
    assert problems(site) == []


def test_a_fault_of_every_mask_is_told_once(site):
    (message,) = problems(site, mask_values={"flor": 0})
    assert "the class 'flor'" in message and "23 more files" in message


def test_the_quick_check_reads_every_header(site):
    write_frames(site, IMAGE, [7], ["right"], size=9)
    (message,) = problems(site, thorough=False)
    assert "is 9x9" in message


def test_a_cut_off_export_is_one_problem_and_hides_no_other(site):
    cut(next(site.glob("rays/run00003/study/*")))
    remove(site, "images/left/1.png")
    export, image = problems(site)
    assert "run00003" in export and "missing frame 1" in image


def test_an_undeclared_transmitter(site):
    (message,) = problems(site, base_stations=STATIONS[:1])
    assert "not a declared base station (tx_set 2, tx 1)" in message


def test_a_station_that_moves_between_trajectories(tmp_path):
    write_runs(tmp_path / "trajectories/a", range(2))
    write_runs(tmp_path / "trajectories/b", range(2), STATIONS_M | {2: (5, 5, 5)})
    (message,) = problems(tmp_path)
    assert "trajectories/b" in message and "the base station t001_02 is at (20.000" in message


def test_a_trajectory_without_the_others_images(tmp_path):
    for name in "ab":
        write_runs(tmp_path / "trajectories" / name, range(2))
    write_frames(tmp_path / "trajectories/a", IMAGE, range(2), ["top"])
    (message,) = problems(tmp_path)
    assert "in b, unlike in a" in message


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ({"camera_grid": []}, "nothing says how cameras left, right fit together"),
        ({"camera_grid": [], "cameras": [{"name": "left"}]}, "has images of right, which `cameras` lacks"),
        ({"files": {"masks": "seg/{frame}.png"}}, "yet there is masks/left/0.png"),
        ({"files": {"sweeps": "beams.csv"}}, "no file fits `beams.csv`"),
        ({"files": {"rays": "insite"}}, "holds no `insite`"),
        ({"files": {"rays": ""}}, "holds neither rays nor sweeps"),
        ({"bounds_m": [[100, 0, 0], [160, 40, 20]]}, "mostly outside `bounds_m`"),
        ({"rx_set": 3}, "among its receiver sets (9)"),
    ],
)
def test_a_description_that_does_not_fit_the_files(site, description, words):
    (message,) = problems(site, **description)
    assert words in message


def test_millimetres_taken_for_metres_and_a_sweep_with_no_position(tmp_path):
    write_text(tmp_path / "positions.csv", "frame,x,y,z\n1,0,0,1500\n2,50,0,1500\n")
    write_text(tmp_path / "sweeps.csv", "frame,pair\n1,0\n3,1\n")
    gap, speed = problems(tmp_path, base_stations=STATIONS[:1])
    assert "the positions are missing frame 3" in gap and "moves at 1000 m/s" in speed


def test_an_empty_folder(tmp_path):
    (message,) = problems(tmp_path)
    assert "holds neither positions" in message


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """20 m square, with low boxes that the scan and the mask share, and a vehicle in the mask alone."""
    folder = tmp_path_factory.mktemp("yard")
    boxes = np.zeros((40, 40), np.uint8)
    boxes[4:12, 6:22] = boxes[22:34, 26:32] = boxes[26:30, 8:14] = 1
    row, column = np.random.default_rng(0).uniform(0, 40, (2, 20_000))
    write_scan(
        folder / "scan.ply",
        np.column_stack([column / 2, 20 - row / 2, boxes[row.astype(int), column.astype(int)] / 2]),
    )
    boxes[14:18, 30:38] = 1
    write_runs(folder, [0])
    for kind in ("images", "masks"):
        write_png(folder / kind / "top/0.png", boxes)
    return folder


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({}, None),
        ({"position_m": [10.2, 10, 20]}, None),
        ({"orientation_deg": [180, 0, 0]}, "turned by 180 degrees"),
        ({"position_m": [15, 10, 20]}, "moved -25% right and 0% down"),
        ({"focal_px": [10, 10]}, "4 times the focal length"),
        ({"orientation_deg": [0, 0, 180]}, "sees none of the scan"),
    ],
)
def test_a_camera_against_the_scan(yard, mistake, words):
    calibration = {"position_m": [10, 10, 20], "size_px": [40, 40], "focal_px": [40, 40]} | mistake
    found = problems(yard, cameras=[{"name": "top", "calibration": calibration}])
    assert [words in message for message in found] == ([True] if words else [])


def test_a_scan_in_other_units(site):
    write_scan(site / "scan.ply", np.random.default_rng(0).uniform(0, [20_000, 10_000, 8000], (1000, 3)))
    (message,) = problems(site)
    assert "millimetres" in message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"frame_rate_hz": 10}, "hall has 10 Hz, target has 20 Hz"),
        ({"receivers": "grid"}, "Set model.window to 1"),
        ({"files": {"masks": ""}}, "no class masks to learn from"),
    ],
)
def test_a_source_that_cannot_train_the_target(site, tmp_path, capsys, source, words):
    sites = {
        "hall": {"path": str(site), "description": source},
        "target": {"path": str(site), "role": "target"},
    }
    config = write_text(tmp_path / "config.yaml", json.dumps({"sites": sites}))
    with pytest.raises(SystemExit):
        main(["check", "--config", str(config)])
    assert words in capsys.readouterr().err
