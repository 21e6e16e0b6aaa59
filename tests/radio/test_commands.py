import csv
import io

import numpy as np
import pytest

from pipeline_lib.cli import main
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.insite.writer import TracedPath, paths_file_name, write_paths_file
from pipeline_lib.formats.parquet import read_table, table_metadata
from pipeline_lib.formats.ray_table import concatenate, write_ray_table
from pipeline_lib.geometry.poses import unit_vector
from pipeline_lib.labelling import label_rays
from pipeline_lib.radio.settings import Radio
from tests.radio import literal
from tests.radio.rays import path, ray_table


@pytest.fixture
def export(tmp_path):
    """A direct path with direction cosines (1/2, 0) from the station, and an outage."""
    file = tmp_path / paths_file_name("hall", 1, 1, 2)
    points_m = np.array([[0, 0, 10], [5, 0, 10 - np.sqrt(75)]])
    write_paths_file(file, [[TracedPath(-87.0, 30.0, 3.336e-8, (), points_m)], []])
    return file


@pytest.fixture
def rows(capsysbinary):
    def run(*words):
        assert main([str(word) for word in words]) == 0
        return list(csv.DictReader(io.StringIO(capsysbinary.readouterr().out.decode())))

    return run


def test_label_prints_a_row_per_link(export, rows):
    direct, outage = rows("label", export)
    assert list(direct)[:8] == ["frame", "tx_set", "tx", "rx_set", "rx", "tx_beam", "rx_beam", "rate"]
    assert (direct["tx_beam"], direct["method"]) == ("2", "coherent")
    assert float(direct["rate"]) == pytest.approx(np.log2(1 + 64 * 2), abs=1e-3)
    assert len(direct["pairs"].split()) == len(direct["values"].split()) == 8
    assert list(outage.values())[4:] == ["2", "", "", "", "", "", ""]


def test_label_takes_a_folder_or_a_ray_table_alike(export, rows, tmp_path):
    expected = rows("label", export)
    assert rows("label", tmp_path) == expected
    rows("rays", export, "-o", tmp_path / "rays.parquet")
    assert rows("label", tmp_path / "rays.parquet") == expected


def test_options_number_the_frames_and_turn_the_array(export, rows):
    direct, outage = rows("label", export, "--route", "--tx-orientation", -90, 0, 0)
    assert (direct["frame"], outage["frame"], direct["tx_beam"]) == ("1", "2", "16")


def test_the_config_sets_the_radio_and_the_file_records_it(export, rows, tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 3\nradio:\n  base_station: {shape: [16, 1]}\n")
    assert rows("label", export, "--config", tmp_path / "c.yaml", "-o", tmp_path / "l.parquet") == []
    labels = read_table(tmp_path / "l.parquet", "labels")
    assert labels["tx_beam"].to_pylist() == [4, None]
    assert table_metadata(labels)["radio"]["base_station"]["shape"] == [16, 1]


def test_phase_free_labels_say_so(rows, tmp_path, caplog):
    write_ray_table([ray_table([[path(phase_deg=None)]])], tmp_path / "rays.parquet")
    assert rows("label", tmp_path / "rays.parquet")[0]["method"] == "power_sum"
    assert "no phase" in caplog.text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("label rays.parquet --config c.yaml", "`radoi` is not a known key"),
        ("beams --config c.yaml", "`radoi` is not a known key"),
        ("label rays.parquet -o labels.txt", "neither"),
        ("label rays.parquet -o rays.parquet", "is the input"),
        ("label rays.parquet --route", "already has its frames"),
        ("label rays.parquet --rx-orientation nan 0 0", "not finite"),
    ],
)
def test_a_mistake_gets_a_message_and_no_output(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    write_ray_table([ray_table([[path()]])], tmp_path / "rays.parquet")
    (tmp_path / "c.yaml").write_text("radoi:\n  taps: 64\n")
    assert main(words.split()) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out


def test_listed_weights_steer_a_real_array_to_the_listed_direction(rows):
    beams = rows("beams")
    assert [beam["array"] for beam in beams] == ["base_station"] * 64 + ["user"] * 4
    assert beams[4 * 8 + 4]["zenith_deg"] == ""  # the cosines (-1, -1) are no direction
    for beam in (beam for beam in beams if beam["zenith_deg"]):
        angles_deg = float(beam["zenith_deg"]), float(beam["azimuth_deg"])
        amplitudes, phases_deg = (
            np.array(beam[name].split(), float) for name in ("amplitudes", "phases_deg")
        )
        side = int(np.sqrt(len(amplitudes)))
        offsets_half_waves = [(x, y, 0) for y in range(side) for x in range(side)]
        field = amplitudes @ np.exp(
            1j * (np.deg2rad(phases_deg) + np.pi * (offsets_half_waves @ unit_vector(*angles_deg)))
        )
        assert abs(field) == pytest.approx(side, rel=1e-5)
        labels = label_rays(ray_table([[path(departure=angles_deg, arrival=angles_deg)]]), Radio())
        assert labels["tx_beam" if side == 8 else "rx_beam"].to_pylist() == [int(beam["beam"])]


def test_every_real_study_is_labelled_as_the_literal_equations_say(real_data):
    for study in sorted(folder for folder in (real_data / "insite").iterdir() if folder.is_dir()):
        rays = concatenate(read_export(study))
        labels = label_rays(rays, Radio())
        counts = rays.links["paths"].to_numpy()
        assert labels["rate"].null_count == np.sum(counts == 0)
        richest = int(counts.argmax())
        rates = literal.rates(rays.rays.slice(counts[:richest].sum(), counts[richest]).to_pylist(), Radio())
        assert labels["rate"][richest].as_py() == pytest.approx(rates.max(), rel=1e-9), study.name
        assert rates[labels["pairs"][richest][0].as_py()] == pytest.approx(rates.max(), rel=1e-9)
