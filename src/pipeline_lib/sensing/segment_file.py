"""The segmenter file, and weights that users bring."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from pipeline_lib.errors import InputError
from pipeline_lib.sensing.segment_network import build_network
from pipeline_lib.sensing.settings import Segmentation
from pipeline_lib.torch_files import checked, load_tensors, load_torch_file, save_torch_file

KIND = "segmenter"
ARCHITECTURE = ("encoder", "pretrained_encoder", "decoder_channels", "pixel_step")


@dataclass(frozen=True)
class TrainedSegmenter:
    """`trained_on` holds the fingerprints of trajectories, or None if the weights do not say."""

    network: nn.Module
    settings: Segmentation
    trained_on: list[str] | None


def save_segmenter(segmenter: TrainedSegmenter, path: Path) -> None:
    content = {
        "weights": {name: tensor.cpu() for name, tensor in segmenter.network.state_dict().items()},
        "settings": segmenter.settings.model_dump(mode="json", exclude={"weights"}),
        "trained_on": segmenter.trained_on,
    }
    save_torch_file(path, KIND, content)


def load_segmenter(path: Path) -> TrainedSegmenter:
    return segmenter_from(load_torch_file(path, KIND), path)


def segmenter_from(content: dict[str, Any], path: Path) -> TrainedSegmenter:
    """From what a segmenter file holds, which a checkpoint also carries."""
    settings = Segmentation.model_validate(content["settings"])
    return TrainedSegmenter(_network(content["weights"], settings, path), settings, content["trained_on"])


def adopt_weights(path: Path, settings: Segmentation) -> TrainedSegmenter:
    """A segmenter file, which knows its architecture, or the state dict of the network in `settings`."""
    content = load_tensors(path)
    if "kind" not in content:
        return TrainedSegmenter(_network(content, settings, path), settings, None)
    stored = Segmentation.model_validate(checked(content, KIND, path)["settings"])
    if stored.classes != settings.classes:
        cause = f"the segmenter's classes are {', '.join(stored.classes)}"
        raise InputError(path, cause, "Set segmentation.classes to these, in this order")
    settings = settings.model_copy(update={key: getattr(stored, key) for key in ARCHITECTURE})
    return TrainedSegmenter(_network(content["weights"], settings, path), settings, content["trained_on"])


def _network(weights: dict[str, Any], settings: Segmentation, path: Path) -> nn.Module:
    network = build_network(settings)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        first_misfit = str(error).splitlines()[1].strip()[:160]
        raise InputError(
            path,
            f"the weights do not fit DeepLabV3+ with encoder {settings.encoder}, {settings.decoder_channels} "
            f"decoder channels and {len(settings.classes)} classes ({first_misfit})",
            "Set segmentation.encoder, decoder_channels and classes to those of the saved state dict",
        ) from None
    return network
