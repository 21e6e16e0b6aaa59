"""A checkpoint's networks as ONNX files, each checked against PyTorch."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.models.candidates import KEPT_PATHS, feature_count
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.paper import DYNAMIC_FEATURES, STATIC_FEATURES, PaperNetwork
from pipeline_lib.sensing.segment_network import STRIDE_PX, network_input
from pipeline_lib.training.checkpoint import load_checkpoint, stored_segmenter

TOLERANCE = 1e-3  # of the largest output


@dataclass(frozen=True)
class Part:
    """Each input's shape, with a name in place of every size that may vary."""

    network: nn.Module
    inputs: dict[str, tuple[int | str, ...]]
    outputs: tuple[str, ...]

    def example(self, scale: int) -> tuple[Tensor, ...]:
        sizes = {"batch": scale, "height": 2 * STRIDE_PX * scale, "width": 3 * STRIDE_PX * scale}
        generator = torch.Generator().manual_seed(scale)
        shapes = (
            [sizes[size] if isinstance(size, str) else size for size in each] for each in self.inputs.values()
        )
        return tuple(torch.rand(shape, generator=generator) for shape in shapes)


class WindowNetwork(nn.Module):
    """The paper's network from the positions and the two branches' features on."""

    def __init__(self, network: PaperNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, position_m: Tensor, dynamic: Tensor, static: Tensor) -> Tensor:
        user = self.network.user(position_m.flatten(0, 1)).unflatten(0, position_m.shape[:2])
        return self.network(user, dynamic, static)


def export_networks(checkpoint: Path, folder: Path) -> Iterator[tuple[Path, float]]:
    """Yield each file, and its largest difference from PyTorch on inputs of other sizes than were traced."""
    try:
        import onnxruntime
        import onnxscript  # noqa: F401
    except ImportError as absent:
        raise InputError("export", f"{absent.name} is not installed", "Install beamsight[export]") from None
    for name, part in _parts(checkpoint).items():
        free = [
            {axis: Dim.AUTO for axis, size in enumerate(shape) if isinstance(size, str)}
            for shape in part.inputs.values()
        ]
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                part.network.eval(),
                part.example(2),
                input_names=list(part.inputs),
                output_names=part.outputs,
                dynamic_shapes=free,
                verbose=False,
            )
        assert program
        with atomic_path(path := folder / f"{name}.onnx") as partial:
            program.save(partial, external_data=False)
            inputs = part.example(3)
            found = onnxruntime.InferenceSession(partial).run(
                None, dict(zip(part.inputs, map(Tensor.numpy, inputs), strict=True))
            )
            with torch.no_grad():
                expected = np.asarray(part.network(*inputs))
            if (
                not (error := np.abs(np.reshape(found, expected.shape) - expected).max())
                <= TOLERANCE * np.abs(expected).max()
            ):
                raise InputError(
                    path, f"it differs from PyTorch by {error:.3g}", "Update onnxscript and onnxruntime"
                )
        yield path, float(error)


def _parts(checkpoint: Path) -> dict[str, Part]:
    network, facts = load_checkpoint(checkpoint)
    parts: dict[str, Part] = {}
    if trained := stored_segmenter(facts, checkpoint):
        channels = network_input(trained.network, np.zeros((1, STRIDE_PX, STRIDE_PX, 3), np.uint8)).shape[1]
        parts["segmenter"] = Part(trained.network, {"image": (1, channels, "height", "width")}, ("logits",))
    if isinstance(network, GeometryNetwork):
        inputs: Any = {
            "features": ("batch", KEPT_PATHS, feature_count(network.tiers)),
            "gain_db": ("batch", KEPT_PATHS),
        }
        return parts | {"paths": Part(network.paths, inputs, ("mean_db", "spread_db"))}
    model = facts["settings"]["model"]
    if facts.get("motion"):
        parts["dynamic"] = Part(
            network.dynamic, {"mask": ("batch", 1, *model["mask_px"][::-1])}, ("features",)
        )
    if facts.get("voxels"):
        parts["static"] = Part(network.static, {"voxels": (1, 3, *facts["voxels"]["grid"])}, ("features",))
    inputs = {"position_m": (1, model["window"], 3), "dynamic": (1, model["window"], DYNAMIC_FEATURES)}
    return parts | {
        "window": Part(WindowNetwork(network), inputs | {"static": (1, STATIC_FEATURES)}, ("scores",))
    }
