"""Stitched 1080x720 frames to class maps, both in memory, against a stock DeepLabV3+.

The baseline is the library's ResNet-18 network in float32, channels last, frame by frame. It is untrained,
since its speed does not depend on its weights, so Beamsight's maps are checked against the true masks
instead: their mIoU must reach the paper's, with and without bfloat16.

Beamsight's segmenter has the default settings. It learns from 15 simulated factories, the paper's number,
and is scored on others that served neither training nor tuning. Training takes minutes and is not timed; the
result is kept in results/benchmarks/ until the code changes.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch

from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.hardware import fast_bfloat16
from pipeline_lib.planning.code_digest import code_digest
from pipeline_lib.resume import ResumeFile
from pipeline_lib.sensing.segment_file import TrainedSegmenter, load_segmenter
from pipeline_lib.sensing.segment_network import network_input, padded
from pipeline_lib.sensing.segment_scores import SegmentationScores
from pipeline_lib.sensing.segment_training import train_segmenter
from pipeline_lib.sensing.segment_views import TrajectoryViews
from pipeline_lib.sensing.segmenter import Segmenter
from pipeline_lib.sensing.settings import FACTORY_CLASSES, Segmentation
from pipeline_lib.sensing.stitching import Pixels
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.render import render_trajectory
from pipeline_lib.simulation.settings import Factory, Rendering

Clips = list[list[Pixels]]  # each site's consecutive frames

PAPER_MIOU = 0.934
SOURCE_SEEDS = range(1, 16)
SOURCE_FRAMES = np.s_[20::40]  # training samples no more than these
TEST_SEEDS = range(900, 908)  # the settings were tuned on seeds 50 to 61
TEST_FRAMES = np.s_[100:112]
KEPT = Path(__file__).parents[2] / "results" / "benchmarks"

log = logging.getLogger(__name__)


def compare(scratch: Path) -> Iterator[Comparison]:
    trained = default_segmenter(scratch)
    images, masks = unseen_clips(scratch)
    precisions = {"float32": False} | ({"bfloat16": True} if fast_bfloat16(torch.device("cpu")) else {})
    stock = smp.DeepLabV3Plus("resnet18", encoder_weights=None, classes=len(FACTORY_CLASSES))
    stock.eval().to(memory_format=torch.channels_last)
    stock_maps(stock, [images[0][:1]])  # the first call sets up its kernels
    for clips in (images[:1], images):
        baseline_s, _ = timed(lambda: stock_maps(stock, clips))  # noqa: B023
        for precision, bfloat16 in precisions.items():
            beamsight_s, maps = timed(lambda: segment_clips(trained, clips, bfloat16), repeats=2)  # noqa: B023
            if clips is images:
                _check_accuracy(masks, maps, precision)
            size = f"{sum(map(len, clips))} frames in {precision}"
            yield Comparison("segment", size, "DeepLabV3+ ResNet-18 in float32", baseline_s, beamsight_s)


def default_segmenter(scratch: Path) -> TrainedSegmenter:
    digest = code_digest(Path(__file__))
    path = KEPT / f"segmenter-{digest}.pt"
    if not path.exists():
        sources = [_rendered(seed, SOURCE_FRAMES, scratch) for seed in SOURCE_SEEDS]
        train_segmenter(sources, Segmentation(), 0, path, ResumeFile.beside(path, digest))
    return load_segmenter(path)


def unseen_clips(scratch: Path) -> tuple[Clips, Clips]:
    """Images and true masks."""
    sites = [TrajectoryViews(_rendered(seed, TEST_FRAMES, scratch), FACTORY_CLASSES) for seed in TEST_SEEDS]
    images = [[site.image(frame) for frame in site.frames] for site in sites]
    return images, [[site.mask(frame) for frame in site.frames] for site in sites]


def segment_clips(trained: TrainedSegmenter, clips: Clips, bfloat16: bool) -> Clips:
    settings = trained.settings.model_copy(update={"device": "cpu", "bfloat16": bfloat16})
    return [list(map(Segmenter(replace(trained, settings=settings)).step, clip)) for clip in clips]


@torch.inference_mode()
def stock_maps(network: torch.nn.Module, clips: Clips) -> None:
    for image in (image for clip in clips for image in clip):
        height, width = image.shape[:2]
        logits = network(network_input(network, padded(image)[None]))
        logits[0, :, :height, :width].max(dim=0).indices.byte().numpy()


def _check_accuracy(masks: Clips, maps: Clips, precision: str) -> None:
    mious = []
    for true_clip, clip in zip(masks, maps, strict=True):
        scores = SegmentationScores(FACTORY_CLASSES)
        for truth, predicted in zip(true_clip, clip, strict=True):
            scores.add(truth, predicted)
        mious.append(scores.summary()["miou"])
    report = f"in {precision}, mIoU is {np.mean(mious):.4f}; by site, {np.round(mious, 4)}"
    if np.mean(mious) < PAPER_MIOU:
        raise AssertionError(f"below the paper's {PAPER_MIOU}: {report}")
    log.info(report)


def _rendered(seed: int, steps: slice, scratch: Path) -> RawTrajectory:
    factory = Factory(seed=seed)
    whole, site, folder = factory_scene(factory, 0), factory_description(factory), scratch / f"factory_{seed}"
    bodies = whole.fixed + tuple(replace(body, poses=body.poses[steps]) for body in whole.moving)
    scene = Scene(bodies, whole.frames[steps], whole.user_position_m[steps], whole.user_heading_deg[steps])
    render_trajectory(scene, site, Rendering(), folder)
    return RawTrajectory(folder.name, folder, site)
