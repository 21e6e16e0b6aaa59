import csv

import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.deepsense import read_scenario
from pipeline_lib.formats.site_description import DeepSense
from pipeline_lib.radio.settings import Radio
from tests.sites.folders import checked, labelled, problems, write_text

RADIO = Radio(base_station={"shape": (3, 1)}, user={"shape": (1, 1)})
SCENARIO = {"deepsense": {"scenario": 7}}
POWERS = np.array([[0.3, 0.2, 0.1], [0.1, 0.3, 0.2], [0.2, 0.1, 0.3]])
STATION_DEG = np.array([0.0, 10.0])
VEHICLE_DEG = STATION_DEG + np.array([[0, 1e-5], [0, 2e-5], [1e-4, 0]])
DRIVES = [1, 1, 2]


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "site" / "scenario7_dev"
    write_text(folder / "unit1/gps.txt", "0\n10\n")
    rows = ["index,unit1_rgb,unit1_pwr_60ghz,unit1_loc,unit2_loc,,seq_index"]
    for row, drive in enumerate(DRIVES):
        for name, values in (("unit1/power", POWERS[row]), ("unit2/gps", VEHICLE_DEG[row])):
            write_text(folder / f"{name}_{row}.txt", "\n".join(map(str, values)))
        rows.append(
            f"{row + 1},./a.jpg,./unit1/power_{row}.txt,./unit1/gps.txt,.\\unit2\\gps_{row}.txt,,{drive}"
        )
    write_text(folder / "scenario7.csv", "\n".join(rows))
    return folder.parent


@pytest.fixture
def arrays(tmp_path):
    quantities = {"unit1_pwr_60ghz": POWERS[:, ::-1], "unit1_loc": [STATION_DEG] * 3, "seq_index": DRIVES}
    for name, values in (quantities | {"unit2_loc": VEHICLE_DEG + 1, "unit2_loc_cal": VEHICLE_DEG}).items():
        np.save(tmp_path / f"scenario7_{name}_1-3.npy", values)
    return tmp_path


@pytest.mark.parametrize("form", ["download", "arrays"])
def test_both_forms_give_metres_drives_and_beams(form, request, tmp_path):
    folder = request.getfixturevalue(form)
    assert problems(folder, radio=RADIO, **SCENARIO) == []
    track, labels = labelled(folder, tmp_path, RADIO, **SCENARIO)
    np.testing.assert_allclose([track["x_m"], track["y_m"]], [[1.113, 2.226, 0], [0, 0, 11.057]], atol=1e-3)
    assert track["track"].to_pylist() == labels["track"].to_pylist() == DRIVES
    assert labels["tx_beam"].to_pylist() == [0, 1, 2]


def test_the_vehicle_keeps_its_place_beside_a_declared_station(arrays, tmp_path):
    stations = [{"name": "roadside", "position_m": [100, 0, 0]}]
    track, _ = labelled(arrays, tmp_path, RADIO, base_stations=stations, **SCENARIO)
    assert track["x_m"][0].as_py() == pytest.approx(101.113, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("unit1/power_1.txt", None, "scenario7.csv:3: names unit1/power_1.txt, which is missing"),
        ("unit1/power_1.txt", "0.1\n0.2", "has 2 numbers where power_0.txt has 3"),
        ("unit2/gps_2.txt", "0\n0", "in row 3 the vehicle is nowhere near"),
        ("scenario7.csv", "index,unit1_loc\n1,a", "has no unit1_pwr"),
        ("scenario7.csv", "unit1_pwr,unit1_loc,unit2_loc,seq_index\n../a,b,c,1", "not a file inside"),
    ],
)
def test_a_damaged_download_gets_one_message(download, name, text, words):
    path = download / "scenario7_dev" / name
    path.write_text(text) if text else path.unlink()
    (message,) = problems(download, radio=RADIO, **SCENARIO)
    assert words in message


def test_the_radio_must_have_the_measured_beams(arrays):
    (message,) = problems(arrays, **SCENARIO)
    assert "such as the shapes [3, 1] and [1, 1]" in message


def test_an_array_of_objects_is_not_unpickled(arrays):
    np.save(arrays / "scenario7_seq_index_1-3.npy", np.array(DRIVES, object))
    with pytest.raises(InputError, match="not the expected array"):
        read_scenario(arrays, DeepSense(scenario=7))


@pytest.mark.parametrize("scenario", [1, 2, 3, 4, 8, 9])
def test_real_scenarios_raise_no_alarm(real_data, scenario):
    radio = Radio(base_station={"shape": (64, 1)}, user={"shape": (1, 1)})
    assert checked(real_data / "deepsense", radio, deepsense={"scenario": scenario}).problems == []


def test_real_beams_are_those_that_deepsense_lists(real_data):
    with (real_data / "deepsense/scenario9.csv").open() as file:
        listed = [int(row["unit1_beam_index"]) - 1 for row in csv.DictReader(file)]
    assert read_scenario(real_data / "deepsense", DeepSense(scenario=9)).powers.argmax(1).tolist() == listed


def test_real_metres_are_those_of_the_matlab_pair(real_data):
    ours, theirs = (
        read_scenario(real_data / "deepsense", DeepSense(scenario=1, form=f)) for f in ("arrays", "matlab")
    )
    shared = np.delete(np.arange(len(ours.powers)), range(1529, 1540))  # the pair lacks these rows
    np.testing.assert_allclose(ours.powers[shared], theirs.powers)
    np.testing.assert_allclose(ours.track.position_m[shared], theirs.track.position_m, atol=0.25)
    assert ((np.diff(ours.track.track[shared]) > 0) == (np.diff(theirs.track.track) > 0)).all()
