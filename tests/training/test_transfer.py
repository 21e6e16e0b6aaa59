import json
import os

import pytest
import torch

from pipeline_lib.errors import InputError
from pipeline_lib.evaluation.summary import summary_text
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.checkpoint import load_checkpoint
from pipeline_lib.training.pretrain import pretrain
from pipeline_lib.training.settings import Finetuning, Split, Training
from pipeline_lib.training.transfer import Transfer
from tests.training.prepared import MODEL, RADIO, prepared_site


class KilledError(Exception):
    pass


class KilledAfterEpoch2(ResumeFile):
    def save(self, state):
        super().save(state)
        if state["history"][-1]["epoch"] == 2:
            raise KilledError


def run_pretraining(sites, output, resume=ResumeFile, stamp="", **training):
    prepared_with = {"radio": RADIO.model_dump(mode="json"), "classes": ["floor", "vehicle"]}
    training = Training(device="cpu", batch_windows=16, **training)
    pretrain(sites, MODEL, Split(), training, 0, prepared_with, output, resume.beside(output, stamp))
    return torch.load(output, weights_only=True)


def run_finetuning(pretrained, site, output, resume=ResumeFile, **finetuning):
    finetuning = Finetuning(device="cpu", batch_windows=8, **finetuning)
    files = output, output.with_suffix(".json"), output.with_suffix(".parquet")
    Transfer(site, finetuning, 0, *files, resume.beside(output, "")).finetune(pretrained)
    return torch.load(output, weights_only=True)


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    sites = [prepared_site(folder, "a"), prepared_site(folder, "b", stations=1)]
    run_pretraining(sites, folder / "pretrained.pt", epochs=20, learning_rate=0.01)
    return folder / "pretrained.pt"


def test_pretraining_learns_and_keeps_its_best_epoch(pretrained):
    figures = load_checkpoint(pretrained)[1]["pretraining"]
    assert figures["top1"] == max(epoch["top1"] for epoch in figures["history"]) > 0.85


def test_fine_tuning_learns_a_turned_site_with_more_stations(pretrained, tmp_path):
    site = prepared_site(tmp_path, "t", frames=60, stations=3, shift=3)
    checkpoint = run_finetuning(pretrained, site, tmp_path / "t.pt", epochs=30, learning_rate=0.03)
    test = checkpoint["figures"]["test"]
    assert test["pretrained"]["top1"] < 0.2 < 0.7 < test["finetuned"]["top1"]
    assert f"{test['finetuned']['top1']:.1%}" in summary_text(json.loads((tmp_path / "t.json").read_text()))
    assert {"format_version", "settings", "radio", "classes", "validation"} <= checkpoint.keys()
    assert all(site["sha256"] and site["normalisation"] for site in checkpoint["sources"].values())
    assert list(checkpoint["sources"]) == ["a", "b"]


def test_test_labels_choose_nothing(pretrained, tmp_path):
    site, other = prepared_site(tmp_path / "one", "t"), prepared_site(tmp_path / "other", "t", shift=2)
    spoilt = site.model_copy(update={"trajectories": site.trajectories[:1] + other.trajectories[1:]})
    first, second = (run_finetuning(pretrained, each, tmp_path / "t.pt", epochs=3) for each in (site, spoilt))
    assert first["figures"]["test"] != second["figures"]["test"]
    torch.testing.assert_close(first["weights"], second["weights"], atol=0, rtol=0)


def test_without_labels_the_weights_stay(pretrained, tmp_path):
    checkpoint = run_finetuning(pretrained, prepared_site(tmp_path, "t"), tmp_path / "t.pt", label_fraction=0)
    torch.testing.assert_close(checkpoint["weights"], torch.load(pretrained)["weights"], atol=0, rtol=0)
    assert checkpoint["figures"]["frames"]["labelled"] == 0


def test_interrupted_training_ends_with_the_weights_of_an_unbroken_run(tmp_path, caplog):
    caplog.set_level("DEBUG", "pipeline_lib")
    *sources, target = (prepared_site(tmp_path, name, 2, sensing=True) for name in "abt")
    for run, arguments in ((run_pretraining, [sources]), (run_finetuning, [tmp_path / "whole.pt", target])):
        with pytest.raises(KilledError):
            run(*arguments, tmp_path / "broken.pt", KilledAfterEpoch2, epochs=4)
        caplog.clear()
        resumed = run(*arguments, tmp_path / "broken.pt", epochs=4)
        assert caplog.text.count("training_loss") == 2
        whole = run(*arguments, tmp_path / "whole.pt", epochs=4)
        torch.testing.assert_close(resumed.pop("weights"), whole.pop("weights"), atol=0, rtol=0)
        assert resumed == whole
    assert not list(tmp_path.glob(".*"))


def test_state_saved_under_other_settings_is_not_taken_up(tmp_path):
    sources = [prepared_site(tmp_path, "a")]
    with pytest.raises(KilledError):
        run_pretraining(sources, tmp_path / "a.pt", KilledAfterEpoch2, "old", epochs=3, learning_rate=0.1)
    again, fresh = (
        run_pretraining(sources, tmp_path / name, stamp="new", epochs=3) for name in ("a.pt", "b.pt")
    )
    assert again["pretraining"] == fresh["pretraining"]


def test_sites_at_different_frame_rates_are_refused(pretrained, tmp_path):
    with pytest.raises(InputError, match="t has 10 Hz"):
        run_finetuning(pretrained, prepared_site(tmp_path, "t", frame_rate_hz=10), tmp_path / "t.pt")


def test_loading_a_checkpoint_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"kind": "checkpoint", "format_version": 1, "weights": MakesAFolder()}, tmp_path / "x.pt")
    with pytest.raises(InputError):
        load_checkpoint(tmp_path / "x.pt")
    assert not (tmp_path / "ran").exists()
