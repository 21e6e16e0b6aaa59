"""DeepLabV3+ networks, from RGB images to class logits of the same size."""

import importlib.util
from itertools import pairwise
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pipeline_lib.errors import InputError
from pipeline_lib.sensing.settings import COMPACT_ENCODER, Segmentation

STRIDE_PX = 16  # every network takes sizes that are multiples of this
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)
WIDTHS = (16, 32, 48)


class CompactDeepLab(nn.Module):
    """The library's DeepLabV3+ decoder on a shallow encoder, with strides 2 and 8 for its usual 4 and 16.

    It predicts each pixel of a 2x2 cell apart, so thin objects survive. Its pooling is local, so a window
    of an image gets the classes that the whole image would.
    """

    def __init__(self, classes: int, decoder_channels: int) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.fine = nn.Sequential(*_convolution(3, fine, 4, stride=2), *_convolution(fine, fine))
        self.coarse = nn.Sequential(
            *_convolution(fine, middle, 4, stride=2),
            *_convolution(middle, middle),
            *_convolution(middle, coarse, 4, stride=2),
            *_convolution(coarse, coarse),
        )
        self.decoder = _decoder_module().DeepLabV3PlusDecoder(
            encoder_channels=(3, fine, fine, coarse),
            encoder_depth=5,
            out_channels=decoder_channels,
            atrous_rates=(1, 2, 3),
            output_stride=16,
            aspp_separable=False,
            aspp_dropout=0.0,
        )
        self.decoder.aspp[0].convs[-1][0] = nn.AvgPool2d(5, stride=1, padding=2, count_include_pad=False)
        self.decoder.up.align_corners = False  # else a pixel's result depends on the image's size
        self.head = nn.Conv2d(decoder_channels, 4 * classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images)
        cells = self.head(self.decoder([images, fine, fine, self.coarse(fine)]))
        return nn.functional.pixel_shuffle(cells, 2)


def build_network(settings: Segmentation, *, pretrained: bool = False) -> nn.Module:
    """An untrained network. `pretrained` downloads the encoder's ImageNet weights."""
    if settings.encoder == COMPACT_ENCODER:
        return CompactDeepLab(len(settings.classes), settings.decoder_channels)
    import segmentation_models_pytorch as smp

    imagenet = True if settings.encoder.startswith("tu-") else "imagenet"
    try:
        return smp.DeepLabV3Plus(
            settings.encoder,
            encoder_weights=imagenet if pretrained else None,
            decoder_channels=settings.decoder_channels,
            classes=len(settings.classes),
        )
    except Exception as error:  # unknown names and failed downloads raise many libraries' types
        raise InputError(
            "segmentation.encoder",
            f"{settings.encoder} cannot be built ({str(error).splitlines()[0][:200]})",
            "Name an encoder of segmentation-models-pytorch; pretrained_encoder needs huggingface.co",
        ) from None


def network_input(images: NDArray, device: torch.device) -> Tensor:
    """RGB levels of shape (images, height, width, 3), normalised as for ImageNet and channels last."""
    count, height, width, _ = images.shape
    mean, deviation = (
        torch.tensor(rgb, device=device).repeat(width) for rgb in (IMAGENET_MEAN, IMAGENET_DEVIATION)
    )
    rows = (
        torch.from_numpy(np.ascontiguousarray(images)).to(device).view(-1, width * 3)
    )  # long rows vectorise
    return (rows - mean).div_(deviation).view(count, height, width, 3).permute(0, 3, 1, 2)


def fold_normalisation(network: nn.Module) -> None:
    """Merge each BatchNorm into the convolution before it, in a network that is done training."""
    for block in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index, (before, layer) in enumerate(pairwise(list(block))):
            owner, place = (before, -1) if isinstance(before, nn.Sequential) else (block, index)
            if type(layer) is nn.BatchNorm2d and type(owner[place]) is nn.Conv2d:
                owner[place] = nn.utils.fuse_conv_bn_eval(owner[place], layer)
                block[index + 1] = nn.Identity()
            elif isinstance(layer, nn.ReLU):
                layer.inplace = True


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]


def _decoder_module() -> ModuleType:
    """The decoder's file alone: its package imports timm and torchvision, which outlasts a short job."""
    package = importlib.util.find_spec("segmentation_models_pytorch")
    assert package and package.origin
    path = Path(package.origin).parent / "decoders" / "deeplabv3" / "decoder.py"
    spec = importlib.util.spec_from_file_location("deeplabv3_decoder", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
