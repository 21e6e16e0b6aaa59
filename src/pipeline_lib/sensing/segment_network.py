"""DeepLabV3+ networks, from images to class logits of the same size."""

from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pipeline_lib.errors import InputError
from pipeline_lib.sensing.settings import COMPACT_ENCODER, Segmentation

STRIDE_PX = 16  # every network takes sizes that are multiples of this
IMAGENET_MEAN = np.array([123.675, 116.28, 103.53])
IMAGENET_DEVIATION = np.array([58.395, 57.12, 57.375])
NORMALISATION = np.column_stack([np.eye(3), -IMAGENET_MEAN]) / IMAGENET_DEVIATION[:, None]
DARK_LEVELS = 3  # keeps the noise of black pixels from counting as contrast
CONTRAST_GAIN = 12  # saturates at edges, so that faint texture is not lost beside them
FINE, COARSE = 32, 64  # channels


class CompactDeepLab(nn.Module):
    """DeepLabV3+ in small: a shallow encoder, atrous pyramid pooling, and a decoder that rejoins detail.

    Its strides are 2 and 8 for the usual 4 and 16, and it predicts each pixel of a 2x2 cell apart, so thin
    objects survive. It does not pool over the whole image, so it learns from small crops.
    """

    def __init__(self, classes: int, decoder_channels: int) -> None:
        super().__init__()
        self.fine = _block(5, FINE, kernel=4, stride=2)
        self.coarse = nn.Sequential(
            _block(FINE, FINE, stride=2),
            _block(FINE, FINE),
            _block(FINE, COARSE, stride=2),
            _block(COARSE, COARSE),
            _block(COARSE, COARSE, dilation=2),
        )
        self.pyramid = nn.ModuleList(
            [_block(COARSE, FINE, kernel=1), _block(COARSE, FINE), _block(COARSE, FINE, dilation=2)]
        )
        self.projection = _block(len(self.pyramid) * FINE, FINE, kernel=1)
        self.decoder = _block(FINE, decoder_channels)
        self.head = nn.Conv2d(decoder_channels, 4 * classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(images)
        coarse = self.coarse(fine)
        context = self.projection(torch.cat([branch(coarse) for branch in self.pyramid], dim=1))
        joined = fine + nn.functional.interpolate(context, scale_factor=4, mode="bilinear")
        return nn.functional.pixel_shuffle(self.head(self.decoder(joined)), 2)

    def hidden_kernels(self) -> list[Tensor]:
        """The convolutions' weights, but for the first and the last."""
        return [module.weight for module in self.modules() if isinstance(module, nn.Conv2d)][1:-1]


def build_network(settings: Segmentation, *, pretrained: bool = False) -> nn.Module:
    """An untrained network. `pretrained` downloads the encoder's ImageNet weights."""
    if settings.encoder == COMPACT_ENCODER:
        return CompactDeepLab(len(settings.classes), settings.decoder_channels)
    import segmentation_models_pytorch as smp  # takes longer than a short job's own work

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


def padded(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Mirrored at the bottom and the right, up to a size that the networks take."""
    below, right = (-length % STRIDE_PX for length in image.shape[:2])
    return np.asarray(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REFLECT), np.uint8)


def network_input(network: nn.Module, images: NDArray[np.uint8]) -> Tensor:
    """RGB levels (images, height, width, 3) as the network takes them, channels last.

    Colours are normalised as for ImageNet. The compact network also gets each pixel's contrast with the
    one above and the one to the left, which does not depend on an object's paint or on the light.
    """
    count, height, width, _ = images.shape
    levels = images.reshape(count * height, width, 3).astype(np.float32)
    channels = cv2.transform(levels, NORMALISATION)
    if isinstance(network, CompactDeepLab):
        grey = cv2.transform(levels, np.array([[1 / 3, 1 / 3, 1 / 3, DARK_LEVELS]]))
        lightness = CONTRAST_GAIN * np.log(grey).reshape(count, height, width)
        steps = (np.diff(lightness, axis=axis, prepend=lightness.take([0], axis)) for axis in (1, 2))
        channels = cv2.merge([channels, *(2 * np.tanh(step).reshape(-1, width) for step in steps)])
    return torch.from_numpy(channels).view(count, height, width, -1).permute(0, 3, 1, 2)


def fold_normalisation(network: nn.Module) -> None:
    """Merge each BatchNorm into the convolution before it, in a network that is done training."""
    for block in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index, (before, layer) in enumerate(pairwise(list(block))):
            if type(before) is nn.Conv2d and type(layer) is nn.BatchNorm2d:
                block[index], block[index + 1] = nn.utils.fuse_conv_bn_eval(before, layer), nn.Identity()


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = (kernel - 1) // 2 * dilation
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
