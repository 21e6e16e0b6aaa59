"""Paper 2's baseline: a CNN that picks one of 8 beams from a view of the boxes' heights from above."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pipeline_lib.geometry.boxes import HALF, from_box, to_box
from pipeline_lib.labelling import label_rays
from pipeline_lib.radio.settings import Array, Radio
from pipeline_lib.semantics.fitting import fit
from pipeline_lib.semantics.samples import Sample, rays_of, rotations_of

BEAMS = 8
IMAGE_PX = (96, 64)
CHANNELS = (1, 16, 32, 64, 128)
CORNERS = np.array([(1, 1, 1), (1, -1, 1), (-1, -1, 1), (-1, 1, 1)])


class ImageBaseline:
    def __init__(self, samples: Sequence[Sample], beams: NDArray, epochs: int, seed: int) -> None:
        torch.manual_seed(seed)
        self._network, images, winners = _network(), _height_images(samples), torch.tensor(beams).long()

        def loss(batch: NDArray) -> Tensor:
            return nn.functional.cross_entropy(self._network(images[batch]), winners[batch])

        fit(self._network, loss, len(samples), epochs, seed)

    @torch.inference_mode()
    def ranked(self, samples: Sequence[Sample]) -> NDArray:
        return self._network(_height_images(samples)).argsort(dim=1, descending=True).numpy()


def best_beams(samples: Sequence[Sample], radio: Radio) -> NDArray:
    """Of a level row of 8 antennas, toward a single one."""
    arrays = {"base_station": Array(shape=(1, BEAMS)), "user": Array(shape=(1, 1))}
    return label_rays(rays_of(samples), radio.model_copy(update=arrays), *rotations_of(samples))[
        "tx_beam"
    ].to_numpy()


def _network() -> nn.Module:
    blocks = (
        nn.Sequential(nn.Conv2d(inputs, outputs, 3, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())
        for inputs, outputs in pairwise(CHANNELS)
    )
    cells = np.prod(IMAGE_PX) // 4 ** (len(CHANNELS) - 1)
    return nn.Sequential(*blocks, nn.Flatten(), nn.Dropout(0.5), nn.Linear(int(cells) * CHANNELS[-1], BEAMS))


def _height_images(samples: Sequence[Sample]) -> Tensor:
    """Each pixel is the height of the box there over the room's, shape (samples, 1, height, width)."""
    images = np.zeros((len(samples), 1, *IMAGE_PX[::-1]), np.float32)
    for (image,), sample in zip(images, samples, strict=True):
        tops_m = from_box(sample.boxes[:, None], CORNERS * sample.boxes[HALF][:, None])
        shares = (to_box(sample.hall.box, tops_m) / sample.hall.box[HALF] + 1) / 2
        for top in shares[shares[:, 0, 2].argsort()]:
            cv2.fillConvexPoly(image, np.rint(top[:, :2] * IMAGE_PX - 0.5).astype(np.int32), float(top[0, 2]))
    return torch.from_numpy(images)
