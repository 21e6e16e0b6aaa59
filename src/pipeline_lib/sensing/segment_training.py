"""Trains DeepLabV3+ with the cross entropy of Eq. 6."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.hardware import fast_bfloat16, pick_device
from pipeline_lib.progress import progress
from pipeline_lib.resume import ResumeFile
from pipeline_lib.sensing.segment_crops import CropSampler
from pipeline_lib.sensing.segment_file import TrainedSegmenter, adopt_weights, save_segmenter
from pipeline_lib.sensing.segment_network import build_network, network_input
from pipeline_lib.sensing.segment_optimiser import Optimiser
from pipeline_lib.sensing.segment_thinning import fitting_step
from pipeline_lib.sensing.segment_views import TrajectoryViews
from pipeline_lib.sensing.settings import Segmentation
from pipeline_lib.sensing.stitching import Pixels

WARM_UP_SHARE = 0.05
COOL_DOWN_SHARE = 0.6

log = logging.getLogger(__name__)


def train_segmenter(
    trajectories: Sequence[RawTrajectory], settings: Segmentation, seed: int, output: Path, resume: ResumeFile
) -> None:
    """Write a segmenter file, trained on the frames that have masks or made from `settings.weights`."""
    if settings.weights:
        save_segmenter(adopt_weights(settings.weights, settings), output)
        return
    views = [TrajectoryViews(each, settings.classes) for each in trajectories if each.masks()]
    views = [view for view in views if view.masked_frames]
    if not views:
        raise InputError(
            "segmentation",
            "no frame of the source sites has both images and class masks",
            "Add masks for some frames (`files.masks`), or set segmentation.weights",
        )
    sample = _spread_sample(views, settings.sampled_frames)
    pixel_step = settings.pixel_step or fitting_step(max(max(view.shape) for view in views))
    settings = settings.model_copy(update={"pixel_step": pixel_step})
    crops = CropSampler(_thinned(sample, pixel_step), settings.crop_px)
    with _threads(settings.training_threads):
        network = _fit(crops, settings, seed, resume)
    trained_on = sorted(view.fingerprint() for view in {view for view, _ in sample})
    save_segmenter(TrainedSegmenter(network, settings, trained_on), output)
    resume.clear()


def pixel_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Eq. 6, of logits (images, classes, height, width) and true classes (images, height, width)."""
    return nn.functional.cross_entropy(logits.float(), classes.long())


def _spread_sample(views: Sequence[TrajectoryViews], count: int) -> list[tuple[TrajectoryViews, int]]:
    """Evenly spaced frames, shared equally among the trajectories as far as each has masks."""
    sample: list[tuple[TrajectoryViews, int]] = []
    for done, view in enumerate(sorted(views, key=lambda view: len(view.masked_frames))):
        frames = view.masked_frames
        share = min((count - len(sample)) // (len(views) - done), len(frames))
        sample += [(view, frames[(2 * step + 1) * len(frames) // (2 * share)]) for step in range(share)]
    return sample


def _thinned(sample: Sequence[tuple[TrajectoryViews, int]], step: int) -> Iterator[tuple[Pixels, Pixels]]:
    """Images and masks. Each starts from another pixel, so that what stands still looks new in each."""
    for index, (view, frame) in enumerate(progress(sample, "frames")):
        kept = np.s_[index % step :: step, index // step % step :: step]
        yield view.image(frame)[kept], view.mask(frame)[kept]


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Gradients are summed thread by thread, so the weights repeat only if their number is fixed."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _fit(crops: CropSampler, settings: Segmentation, seed: int, resume: ResumeFile) -> nn.Module:
    device = pick_device(settings.device)
    bfloat16 = settings.bfloat16 and fast_bfloat16(device)
    torch.manual_seed(seed)
    network = build_network(settings, pretrained=settings.pretrained_encoder)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(network)
    first_epoch = 0
    if saved := resume.load():
        network.load_state_dict(saved["weights"])
        optimiser.load_state_dict(saved["optimiser"])
        first_epoch = saved["epochs"]

    for epoch in range(first_epoch, settings.epochs):
        random = np.random.default_rng([seed, epoch])  # an epoch owes nothing to the draws before it
        torch.manual_seed(int(random.integers(2**63)))
        total_loss = torch.zeros((), device=device)
        for step in progress(range(settings.steps_per_epoch), "steps"):
            done = (epoch + (step + 0.5) / settings.steps_per_epoch) / settings.epochs
            schedule = min(done / WARM_UP_SHARE, 1, (1 - done) / COOL_DOWN_SHARE)
            images, classes = crops.batch(settings.batch_size, random)
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                logits = network(network_input(network, images).to(device))
            loss = pixel_loss(logits, torch.from_numpy(classes).to(device))
            network.zero_grad()
            loss.backward()
            optimiser.step(settings.learning_rate * schedule)
            total_loss += loss.detach()
        if not total_loss.isfinite():
            raise InputError("segmentation", "training diverged", "Lower segmentation.learning_rate")
        log.info(
            "epoch %d of %d: loss %.4f", epoch + 1, settings.epochs, total_loss / settings.steps_per_epoch
        )
        resume.save(
            {"weights": network.state_dict(), "optimiser": optimiser.state_dict(), "epochs": epoch + 1}
        )
    return network
