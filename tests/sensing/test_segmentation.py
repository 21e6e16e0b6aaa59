import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import segmentation_models_pytorch as smp
import torch

from pipeline_lib.errors import InputError
from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.images import write_png
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.resume import ResumeFile
from pipeline_lib.sensing.segment_file import load_segmenter
from pipeline_lib.sensing.segment_maps import segment_trajectory
from pipeline_lib.sensing.segment_network import network_input
from pipeline_lib.sensing.segment_training import train_segmenter
from pipeline_lib.sensing.segmenter import Segmenter
from pipeline_lib.sensing.settings import Segmentation

CLASSES = ("floor", "crate", "cart")
COLOURS = np.array([(120, 120, 120), (60, 140, 90), (220, 180, 40)])
QUICK = {"classes": CLASSES, "crop_px": 32, "batch_size": 4, "epochs": 3, "device": "cpu", "bfloat16": False}
STOCK = {"encoder": "resnet18", "decoder_channels": 16}


def film(frames, seed=0, shape=(48, 80), noise_levels=2):
    """Images and masks of a cart that passes a crate."""
    random = np.random.default_rng(seed)
    top, left = random.integers(2, 10, 2)
    for frame in range(frames):
        mask = np.zeros(shape, np.uint8)
        mask[top : top + 14, 3 * left : 3 * left + 17] = 1
        mask[28:41, (left + 3 * frame) % 60 :][:, :19] = 2
        yield random.normal(COLOURS[mask], noise_levels).clip(0, 255).astype(np.uint8), mask


def record(folder, frames, masks=True, **look):
    """Two cameras side by side, numbered as Blender does."""
    for frame, (image, mask) in enumerate(film(frames, **look), start=1):
        for kind, view in {"images": image, "masks": mask}.items() if masks else [("images", image)]:
            for camera, half in zip("ab", np.hsplit(view, 2), strict=True):
                write_png(folder / kind / camera / f"{frame:04d}.png", half)
    return RawTrajectory(folder.name, folder, SiteDescription(camera_grid=[["a", "b"]]))


def train(trajectories, path, resume=ResumeFile, **changes):
    settings = Segmentation(**QUICK | {"steps_per_epoch": 2} | changes)
    train_segmenter(trajectories, settings, 0, path, resume.beside(path, "stamp"))
    return path


def segment(trajectory, segmenter_path, folder):
    segment_trajectory(trajectory, segmenter_path, folder / "maps.frames", folder / "scores.json")
    return FrameStack(folder / "maps.frames"), json.loads((folder / "scores.json").read_text())


def segmenter(path, **changes):
    trained = load_segmenter(path)
    return Segmenter(replace(trained, settings=trained.settings.model_copy(update=changes)))


def weights(path):
    return torch.load(path, weights_only=True)["weights"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return record(tmp_path_factory.mktemp("source"), 8)


@pytest.fixture(scope="module")
def trained(source, tmp_path_factory):
    return train([source], tmp_path_factory.mktemp("trained") / "segmenter.pt", steps_per_epoch=30)


def test_an_unseen_trajectory_gets_good_maps_under_its_frame_numbers(trained, source, tmp_path):
    maps, scores = segment(record(tmp_path / "new", 4, seed=1), trained, tmp_path)
    assert maps.frames == [1, 2, 3, 4] and maps.metadata["classes"] == list(CLASSES)
    right = [maps[frame] == mask for frame, (_, mask) in zip(maps.frames, film(4, seed=1), strict=True)]
    assert scores["pixel_accuracy"] == pytest.approx(np.mean(right))
    assert scores["miou"] > 0.9 and scores["trained_on"] is False
    assert segment(source, trained, tmp_path)[1]["trained_on"] is True


def test_without_masks_there_are_maps_but_no_scores_and_no_training(trained, tmp_path):
    unmasked = record(tmp_path / "new", 2, masks=False)
    maps, scores = segment(unmasked, trained, tmp_path)
    assert len(maps.frames) == 2 and scores["miou"] is None
    with pytest.raises(InputError, match="both images and class masks"):
        train([unmasked], tmp_path / "a.pt")


@pytest.mark.parametrize(
    ("changes", "agreement"),
    [({"hysteresis": 0}, 0.9999), ({}, 0.99), ({"bfloat16": True}, 0.99), ({"pixel_step": 2}, 0.97)],
)
def test_steps_agree_with_eq_7_on_each_whole_frame(trained, changes, agreement):
    network, steps = load_segmenter(trained).network.eval(), segmenter(trained, **changes)
    for image, _ in film(6, seed=2):
        plain = network(network_input(network, image[None]))[0].argmax(dim=0).numpy()
        assert (steps.step(image) == plain).mean() >= agreement


def test_hysteresis_calms_a_noisy_still_view(trained):
    still = next(film(1))[0]
    images = np.random.default_rng(0).normal(still, 15, (12, *still.shape)).clip(0, 255).astype(np.uint8)
    plain, held = (np.stack([*map(segmenter(trained, hysteresis=lead).step, images)]) for lead in (0, 2))
    assert 3 * np.count_nonzero(np.diff(held, axis=0)) < np.count_nonzero(np.diff(plain, axis=0))


@pytest.mark.parametrize("pixel_step", [1, 3])
def test_any_size_of_view_may_follow_another(trained, pixel_step):
    steps = segmenter(trained, pixel_step=pixel_step)
    for shape in [(1, 1), (37, 5), (37, 5), (50, 83)]:
        assert steps.step(np.full((*shape, 3), 120, np.uint8)).shape == shape


def test_large_views_are_thinned_in_training_and_the_file_says_so(tmp_path):
    path = train([record(tmp_path / "wide", 2, shape=(48, 1030))], tmp_path / "a.pt")
    assert load_segmenter(path).settings.pixel_step == 3
    assert load_segmenter(train([], tmp_path / "b.pt", weights=path)).settings.pixel_step == 3


class Killed(ResumeFile):
    def save(self, state):
        super().save(state)
        raise KeyboardInterrupt


@pytest.mark.parametrize("changes", [{"bfloat16": True}, STOCK | {"epochs": 2, "steps_per_epoch": 1}])
def test_killed_training_resumes_to_the_same_weights(source, tmp_path, changes, caplog):
    unbroken = train([source], tmp_path / "unbroken.pt", **changes)
    with pytest.raises(KeyboardInterrupt):
        train([source], tmp_path / "resumed.pt", Killed, **changes)
    caplog.clear()
    with caplog.at_level("INFO"):
        resumed = train([source], tmp_path / "resumed.pt", **changes)
    assert "epoch 1 " not in caplog.text and "epoch 2 " in caplog.text
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)
    assert sorted(tmp_path.iterdir()) == [resumed, unbroken]


def test_threads_change_neither_weights_nor_maps(source, trained, tmp_path):
    before, results = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            maps = [torch.from_numpy(segmenter(trained).step(image)) for image, _ in film(2)]
            results.append((weights(train([source], tmp_path / "a.pt")), maps))
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_memory_does_not_grow_with_the_frames(trained, tmp_path):
    peaks = []
    for frames in (4, 40):
        trajectory = record(tmp_path / str(frames), frames, shape=(160, 256), noise_levels=0)
        tracemalloc.start()
        train([trajectory], tmp_path / "a.pt", sampled_frames=4, epochs=1)
        segment(trajectory, trained, tmp_path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


def test_a_users_state_dict_gives_the_librarys_own_maps(tmp_path):
    torch.manual_seed(0)
    network = smp.DeepLabV3Plus("resnet18", encoder_weights=None, classes=3).eval()
    network.segmentation_head[0].bias.data.zero_()
    torch.save(network.state_dict(), tmp_path / "mine.pt")
    path = train([], tmp_path / "a.pt", weights=tmp_path / "mine.pt", encoder="resnet18")
    image = next(film(1))[0]
    normalised = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    expected = network(torch.tensor(normalised).float().permute(2, 0, 1)[None])[0].argmax(dim=0).numpy()
    assert len(np.unique(expected)) > 1 and (segmenter(path).step(image) == expected).mean() > 0.999
    with pytest.raises(InputError, match="do not fit DeepLabV3"):
        train([], tmp_path / "a.pt", weights=tmp_path / "mine.pt")


def test_settings_that_cannot_work_are_named(source, trained, tmp_path):
    with pytest.raises(InputError, match="classes are floor, crate, cart"):
        train([], tmp_path / "a.pt", weights=trained, classes=CLASSES[::-1])
    with pytest.raises(InputError, match="resnet19 cannot be built"):
        train([source], tmp_path / "a.pt", encoder="resnet19")
    with pytest.raises(InputError, match="diverged"):
        train([source], tmp_path / "a.pt", learning_rate=1e30)
    with pytest.raises(ValueError, match="no pretrained weights"):
        Segmentation(pretrained_encoder=True)


def test_the_compact_network_runs_without_the_slow_imports(trained):
    script = (
        "import sys, pathlib, pipeline_lib.sensing.segment_maps as maps;"
        "maps.Segmenter(maps.load_segmenter(pathlib.Path(sys.argv[1])));"
        "sys.exit(bool({'segmentation_models_pytorch', 'torch._dynamo'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script, trained]).returncode == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_training_on_cuda_gives_a_file_for_any_machine(source, tmp_path):
    path = train([source], tmp_path / "a.pt", device="auto", bfloat16=True, steps_per_epoch=30)
    assert {tensor.device.type for tensor in weights(path).values()} == {"cpu"}
    assert segment(source, path, tmp_path)[1]["miou"] > 0.9
