"""The network as Eq. 21 reads: every window brings its own frames and voxels, and all are encoded."""

import cv2
import numpy as np
import torch

from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.voxel_file import read_voxels


def window_inputs(examples, window):
    frames = examples.frames[np.arange(window - examples.model.window + 1, window + 1)]
    site = examples.sites[frames.site[0]]
    stack = FrameStack(site.files.trajectories[frames.trajectory[0]].masks)
    masks = [
        cv2.resize(stack[number] * np.uint8(255), examples.model.mask_px, interpolation=cv2.INTER_AREA)
        for number in frames.number
    ]
    return (
        torch.tensor(
            frames.position_m - np.mean([each.position_m for each in site.stations], axis=0)
        ).float(),
        torch.tensor(np.array(masks))[:, None] / 255,
        torch.tensor(read_voxels(site.files.voxels)).permute(3, 0, 1, 2),
    )


def plain_scores(network, examples, windows):
    """The scores of the windows' links, shape (links, pairs), in the order of the windows."""
    inputs = [window_inputs(examples, window) for window in windows]
    position_m, masks, voxels = map(torch.stack, zip(*inputs, strict=True))
    dynamic = network.dynamic(masks.flatten(0, 1)).unflatten(0, masks.shape[:2])
    user = network.user(position_m.flatten(0, 1)).unflatten(0, masks.shape[:2])
    scores = network(user, dynamic, network.static(voxels))
    stations = [examples.links.station[examples.links.window == window] for window in windows]
    return torch.cat([scores[index, rows] for index, rows in enumerate(stations)])
