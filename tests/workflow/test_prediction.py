"""Checkpoints in use, away from the study that made them."""

import csv
import gc
import re
import shutil
import tracemalloc

import numpy as np
import onnxruntime
import pytest
import torch

from pipeline_lib.cli import main
from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import read_image
from pipeline_lib.formats.positions import read_positions
from pipeline_lib.formats.prediction_table import read_predictions
from pipeline_lib.formats.raw_site import open_site
from pipeline_lib.live.predictor import MOST_MISSED, Predictor
from pipeline_lib.training.checkpoint import load_checkpoint
from tests.workflow.folder import CHECKOUT, TARGET

pytestmark = pytest.mark.workflow


@pytest.fixture(params=["geometry", "paper"])
def moved(request, tmp_path, monkeypatch):
    """The checkpoint and its site, with neither rays nor masks. Returns the run's own folder."""
    study = request.getfixturevalue("geometric" if request.param == "geometry" else "supplied")
    shutil.copy(study.path / TARGET, tmp_path)
    shutil.copytree(
        study.path / "data/target", tmp_path / "site", ignore=shutil.ignore_patterns("rays", "masks")
    )
    monkeypatch.chdir(tmp_path)
    return study.path / f"results/runs/{request.param}/trajectory/target/0.3/0"


def frames(predictor):
    trajectory = open_site(predictor._site.folder).trajectory("001")
    track = read_positions(trajectory.position_files()[0], trajectory.description.positions)
    for row, (frame, files) in enumerate(trajectory.images().items()):
        images = {camera: read_image(path) for camera, path in files.items()}
        yield frame, track.position_m[row], track.heading_deg[row], images


def test_predict_needs_no_labels_and_gives_the_workflows_answers(moved, capsys):
    assert main(["predict", "target.pt", "site", "-k", "3"]) == 0
    found = {}
    for row in csv.DictReader(capsys.readouterr().out.splitlines()):
        link = row["trajectory"], int(row["frame"]), int(row["tx_set"])
        found.setdefault(link, []).append(2 * int(row["tx_beam"]) + int(row["rx_beam"]))
    links, ranked = read_predictions(moved / "predictions.parquet")
    keys = zip(*(links[name].to_pylist() for name in ("trajectory", "frame", "tx_set")), strict=True)
    assert [found[key] for key in keys] == ranked[:, :3].tolist()


def test_sweeps_are_the_workflows_and_no_later_frame_is_seen(moved):
    predictor = Predictor("target.pt", "site")
    made = [predictor.step(*frame) for frame in frames(predictor)]
    assert [each and each.frame for each in made] == [None, None, *range(3, 15)]
    links, ranked = read_predictions(moved / "predictions.parquet")
    sweeps = [pairs.tolist() for each in made[2:-1] for pairs in each.sweeps(0.95)]
    assert sweeps == [
        row[:size] for row, size in zip(ranked.tolist(), links["sweep_size"].to_pylist(), strict=True)
    ]


def test_short_gaps_are_bridged_and_long_ones_start_afresh(moved):
    predictor = Predictor("target.pt", "site")
    whole = list(frames(predictor))
    expected = [predictor.step(*frame) for frame in whole][8]
    predictor.restart()
    for frame in whole[:6]:
        predictor.step(*frame)
    assert predictor.step(7, None)  # frame 6 is dropped, and this one has neither position nor images
    assert predictor.step(*whole[8]).chances == pytest.approx(expected.chances, abs=0.15)
    assert predictor.step(10 + MOST_MISSED, *whole[9][1:]) is None
    with pytest.raises(InputError, match="does not come after"):
        predictor.step(*whole[3])


def test_memory_stays_flat(moved):
    predictor = Predictor("target.pt", "site")
    whole, used = list(frames(predictor)), []
    tracemalloc.start()
    for frame in range(141):
        predictor.step(frame, *whole[frame % 14][1:])
        if frame % 70 == 0:
            gc.collect()
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[2] - used[1] < 40_000


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("frame_rate_hz: 20.0", "frame_rate_hz: 10", "10 frames a second"),
        ("[6.0, 30.0,", "[7.0, 30.0,", "and was (6.0"),
    ],
)
def test_a_site_that_does_not_fit_is_told_how(moved, tmp_path, capsys, caplog, old, new, words):
    path = tmp_path / "site/site.yaml"
    path.write_text(path.read_text().replace(old, new))
    serves_any = "geometry" in moved.parts and "was" in words
    assert main(["predict", "target.pt", "site"]) == (0 if serves_any else 1)
    assert words in capsys.readouterr().err + caplog.text


def test_a_site_without_scan_or_images_still_gets_predictions(moved, tmp_path):
    (tmp_path / "site/scan.ply").unlink()
    for folder in tmp_path.glob("site/trajectories/*/images"):
        shutil.rmtree(folder)
    assert main(["predict", "target.pt", "site", "--coverage", "0.5", "-o", "out.csv"]) == 0
    assert len((tmp_path / "out.csv").read_text().splitlines()) > 2 * 12 * 2


def test_any_trajectory_name_stays_one_cell_of_text(moved, tmp_path, capsys):
    (tmp_path / "site/trajectories/000").rename(tmp_path / 'site/trajectories/=run 1, "slow"')
    assert main(["predict", "target.pt", "site"]) == 0
    names = {row["trajectory"] for row in csv.DictReader(capsys.readouterr().out.splitlines())}
    assert names == {"001", '\'=run 1, "slow"'}


def test_exported_networks_load_in_onnxruntime(moved, tmp_path):
    assert main(["export", "target.pt"]) == 0
    network = load_checkpoint(tmp_path / "target.pt")[0]
    if "geometry" in moved.parts:
        assert {path.stem for path in tmp_path.glob("onnx/*")} == {"segmenter", "paths"}
        return
    mask = (torch.rand(5, 1, 32, 48) > 0.9).float()
    (found,) = onnxruntime.InferenceSession("onnx/dynamic.onnx").run(None, {"mask": mask.numpy()})
    np.testing.assert_allclose(found, network.dynamic(mask).detach(), atol=1e-4)


def test_a_checkpoint_of_release_0_1_opens_and_says_what_it_lacks(supplied, tmp_path):
    old = torch.load(supplied.path / TARGET)
    for key in ("segmenter", "codebooks", "held_out_chances", "objects"):
        del old[key]
    for key in ("name", "short_windows", "frequency_hz"):
        del old["settings"]["model"][key]
    torch.save(old, tmp_path / "old.pt")
    assert load_checkpoint(tmp_path / "old.pt")[1]["settings"]["model"]["name"] == "paper"
    with pytest.raises(InputError, match="carries no segmenter"):
        Predictor(tmp_path / "old.pt", supplied.path / "data/target")


def test_the_manuals_commands_and_example(simulated, geometric, tmp_path, monkeypatch, capsys):
    shutil.copytree(simulated.path / "results/sites/target", tmp_path / "results/sites/target")
    shutil.copytree(geometric.path / "results/finetune", tmp_path / "results/finetune")
    monkeypatch.chdir(tmp_path)
    page = (CHECKOUT / "docs/prediction.md").read_text()
    commands = re.findall(r"^beamsight (predict [^#\n]+)", page, re.MULTILINE)
    assert commands and all(main(command.split()) == 0 for command in commands)
    capsys.readouterr()
    exec(re.search(r"```python\n(.+?)```", page, re.DOTALL)[1], {})
    assert len(capsys.readouterr().out.splitlines()) == 12
