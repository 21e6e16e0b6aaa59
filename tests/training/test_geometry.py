import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.formats.box_files import NOTHING_SEEN, Sightings
from pipeline_lib.formats.label_table import label_table
from pipeline_lib.formats.parquet import table_metadata, write_table
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.formats.track_table import Track, track_table
from pipeline_lib.geometry.boxes import box_between
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.hall import Hall
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import load_codebooks
from pipeline_lib.models.beam_terms import SPEED_OF_LIGHT_M_S
from pipeline_lib.models.forecast import forecast
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.prospects import CORRECTION_SIZE, Place, Radios, chances
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.channel import channel_matrices
from pipeline_lib.radio.paths import Paths
from pipeline_lib.radio.search import BeamSweep
from pipeline_lib.radio.settings import Radio
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.flaws import declared_track
from pipeline_lib.training.pretrain import pretrain
from pipeline_lib.training.settings import (
    Finetuning,
    Flaws,
    PreparedSite,
    PreparedTrajectory,
    Split,
    Training,
)
from pipeline_lib.training.transfer import Transfer

STATION = BaseStation(name="bs", tx_set=1, position_m=(0.3, 10, 6), orientation_deg=(5, 100, 0))
HALL = Hall(box_between((0, 0, 0), (40, 20, 10)), np.ones((2, 3), bool))
MODEL = Model(window=4, horizon=2)


def standing(place, user_m, seen=NOTHING_SEEN, horizon=0):
    return place.prospects(
        np.zeros(1, int), np.array([[user_m]], float), np.zeros((1, 1)), [seen], 1, horizon
    )


@pytest.mark.parametrize("array", [{}, {"shape": (8, 1), "sector": {"beams": 12}}])
@given(st.floats(8, 35), st.floats(2, 18))
def test_the_terms_add_up_to_the_power_of_eq_2(array, x_m, y_m):
    """With the floor and one wall there are four paths, all of whose products are kept."""
    radio = Radio(
        base_station=array, sample_period_s=1e-5, taps=8, subcarriers=8
    )  # so that all are in one tap
    corner = Hall(HALL.box, np.array([(1, 0, 1), (0, 0, 0)], bool))
    links, (tx, rx) = standing(Place([STATION], (0, 0, 0), corner), (x_m, y_m, 1.5)), load_codebooks(radio)
    inputs = Radios((tx, rx), radio.sample_period_s, 28e9).inputs(links, np.zeros((1, CORRECTION_SIZE)))
    network = GeometryNetwork(1, tx.beams * rx.beams).requires_grad_(False)
    network.coherence.fill_(10)
    found = chances(network, inputs, torch.zeros(1, 12, 22), sharpness=1)[0].numpy()

    length_m = links.length_m[:, :4].astype(float)
    gain = (
        links.sign[:, :4]
        * 10 ** (links.gain_db[:, :4] / 20)
        * np.exp(-2j * np.pi * 28e9 * length_m / SPEED_OF_LIGHT_M_S)
    )
    paths = Paths(
        gain, 0 * length_m, links.departure[:, :4] @ links.tx_rotation, links.arrival[:, :4].astype(float)
    )
    power = (
        np.abs(rx.weights.conj().T @ channel_matrices(paths, radio, np.zeros(1, int))[0, 0] @ tx.weights).T
        ** 2
    )
    assert found == pytest.approx(power.ravel() / power.sum(), abs=0.01)


def test_a_vehicle_counts_where_it_will_be():
    place = Place([STATION], (0, 0, 0), HALL)

    def direct_db(step_m):
        truck = Sightings(
            box_between((26, 12, 0), (28, 15, 4))[None], np.array([[0, step_m]]), np.zeros(1, int)
        )
        return standing(place, (30, 10, 1.5), truck, horizon=8).gain_db[0, 0]

    assert direct_db(0) == direct_db(0.4) == 0
    assert direct_db(-0.4) < -8


def test_a_user_outside_the_hall_keeps_its_direction():
    links = standing(Place([STATION], (0, 0, 0), HALL), (90.3, 100, 6))
    assert links.departure[0, 0] == pytest.approx([0.5**0.5, 0.5**0.5, 0], abs=1e-6)


def test_the_forecast_follows_the_last_heading_and_evens_out_noise():
    heading_deg = np.array([[0.0] * 8 + [90] * 8])
    position_m = np.cumsum([(0.1, 0, 0)] * 8 + [(0, 0.1, 0)] * 8, axis=0)[None]
    assert forecast(position_m, heading_deg, 5).position_m[0] == pytest.approx([0.8, 1.3, 0])
    noisy_m = position_m + np.random.default_rng(0).normal(0, 0.1, (500, 16, 3))
    assert forecast(noisy_m, heading_deg.repeat(500, 0), 0).position_m[:, :2].std(axis=0).max() < 0.07


def open_site(folder, name, radio, flaws=None):
    """The user circles in front of one base station, with nothing in the way."""
    parts, codebooks = [], load_codebooks(radio)
    for index in range(3):
        frames = np.arange(100)
        angle = frames / 16 + index
        position_m = np.column_stack(
            [14 + (6 + index) * np.cos(angle), 10 + 9 * np.sin(angle), 0 * angle + 1]
        )
        way = (position_m - STATION.position_m)[:, None]
        way /= np.linalg.norm(way, axis=2, keepdims=True)
        paths = Paths(np.full((100, 1), 1e-4 + 0j), None, way @ rotation(STATION.orientation_deg), -way)
        ones = np.ones(100, int)
        links = pa.table({"frame": frames, "tx_set": ones, "tx": ones, "rx_set": ones, "rx": ones})
        beams = (book.beams for book in codebooks)
        labels = label_table(links, *BeamSweep(paths, *codebooks, radio).leading(8), *beams, "coherent")
        files = {kind: folder / f"{name}{index}.{kind}" for kind in ("track", "labels")}
        write_table(
            track_table(Track(0 * frames, frames, position_m), [STATION], SiteDescription(), [1]),
            files["track"],
            "track",
        )
        write_table(labels.append_column("track", pa.array(0 * frames)), files["labels"], "labels")
        parts.append(PreparedTrajectory(name=str(index), flaws=flaws or Flaws(), **files))
    return PreparedSite(name=name, trajectories=parts)


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    path = tmp_path_factory.mktemp("geometry") / "pretrained.pt"
    sources, prepared_with = (
        [open_site(path.parent, "a", Radio())],
        {"radio": Radio().model_dump(mode="json")},
    )
    pretrain(sources, MODEL, Split(), Training(epochs=2), 0, prepared_with, path, ResumeFile.beside(path, ""))
    return path


def tuned(pretrained, site, output, fraction):
    files = output, output.with_suffix(".json"), output.with_suffix(".parquet")
    finetuning = Finetuning(label_fraction=fraction, epochs=3, learning_rate=0.08)
    Transfer(site, finetuning, 0, *files, ResumeFile.beside(output, "")).finetune(pretrained)
    return torch.load(output, weights_only=True)


def test_other_arrays_need_no_retraining_and_no_labels(pretrained, tmp_path):
    radio = Radio(base_station={"shape": (6, 4)}, user={"shape": (3, 1)})
    torch.save(torch.load(pretrained) | {"radio": radio.model_dump(mode="json")}, tmp_path / "other.pt")
    test = tuned(tmp_path / "other.pt", open_site(tmp_path, "t", radio), tmp_path / "t.pt", 0)["figures"][
        "test"
    ]
    assert test["pretrained"]["top1"] > 0.9


def test_a_few_labels_find_an_undeclared_rotation_and_leave_a_true_pose_alone(pretrained, tmp_path):
    true = tuned(pretrained, open_site(tmp_path, "t", Radio()), tmp_path / "t.pt", 0.07)
    assert not np.any(true["corrections"])
    site = open_site(tmp_path, "t", Radio(), Flaws(array_rotation_deg=6))
    test = tuned(pretrained, site, tmp_path / "t.pt", 0.07)["figures"]["test"]
    assert test["pretrained"]["top1"] + 0.15 < test["finetuned"]["top1"] > 0.8


def test_flaws_have_their_stated_size(tmp_path):
    path = open_site(tmp_path, "t", Radio()).trajectories[0].track
    true, flawed = (
        declared_track(path, each) for each in (Flaws(), Flaws(position_noise_m=0.1, array_rotation_deg=3))
    )
    assert np.std(flawed["x_m"].to_numpy() - true["x_m"].to_numpy()) == pytest.approx(0.1, abs=0.02)
    turn = (
        rotation(table_metadata(flawed)["stations"][0]["orientation_deg"])
        @ rotation(STATION.orientation_deg).T
    )
    assert np.rad2deg(np.arccos((np.trace(turn) - 1) / 2)) == pytest.approx(3)
