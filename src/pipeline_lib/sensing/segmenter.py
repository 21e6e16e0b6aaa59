"""Class maps (Eq. 7) of a fixed camera's frames, one frame at a time."""

import copy

import cv2
import numpy as np
import torch

from pipeline_lib.hardware import fast_bfloat16, pick_device
from pipeline_lib.sensing.segment_changes import (
    CELL_PX,
    WINDOW_PX,
    Area,
    covering_cores,
    scaled,
    stale_cells,
    thumbnail,
    window_around,
)
from pipeline_lib.sensing.segment_file import TrainedSegmenter
from pipeline_lib.sensing.segment_network import STRIDE_PX, CompactDeepLab, fold_normalisation, network_input
from pipeline_lib.sensing.stitching import Pixels

WINDOWS_PER_BATCH = 8  # few enough to stay in the processor's cache


class Segmenter:
    """Segments again only what changed, and the whole view every `refresh_frames`.

    Each part is compared with its look when it was last segmented, so slow changes add up until they count.
    """

    def __init__(self, trained: TrainedSegmenter) -> None:
        settings = trained.settings
        self.classes = settings.classes
        self._threshold = settings.change_threshold
        # Stock networks pool over the whole image, so no window can stand in for it.
        self._refresh_frames = settings.refresh_frames if isinstance(trained.network, CompactDeepLab) else 1
        self._device = pick_device(settings.device)
        self._dtype = torch.bfloat16 if settings.bfloat16 and fast_bfloat16(self._device) else torch.float32
        self._network = copy.deepcopy(trained.network).eval()
        fold_normalisation(self._network)
        self._network.to(self._device, self._dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._map = self._seen = np.zeros((0, 0), np.uint8)
        self._age_frames = 0

    def step(self, image: Pixels) -> Pixels:
        """The class indices (height, width) of the next stitched RGB frame."""
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height % STRIDE_PX, 0, -width % STRIDE_PX, cv2.BORDER_REFLECT)
        small = thumbnail(padded)
        self._age_frames += 1
        comparable = small.shape == self._seen.shape and min(padded.shape[:2]) >= WINDOW_PX
        if not (comparable and self._age_frames < self._refresh_frames and self._patch(padded, small)):
            self._map, self._seen, self._age_frames = self._classify(padded[None])[0], small, 0
        return self._map[:height, :width].copy()

    def _patch(self, image: Pixels, small: Pixels) -> bool:
        """Bring the map up to date window by window, unless the whole image would be less work."""
        stale = stale_cells(small, self._seen, self._threshold)
        cores = covering_cores(stale)
        if len(cores) * WINDOW_PX**2 >= self._map.size:
            return False
        for start in range(0, len(cores), WINDOWS_PER_BATCH):
            batch = cores[start : start + WINDOWS_PER_BATCH]
            windows = [window_around(core, stale.shape) for core in batch]
            maps = self._classify(np.stack([image[window] for window in windows]))
            for core, window, classes in zip(batch, windows, maps, strict=True):
                self._paste(classes, window, scaled(core, CELL_PX))
                self._seen[scaled(core, CELL_PX // 2)] = small[scaled(core, CELL_PX // 2)]
        return True

    def _paste(self, classes: Pixels, window: Area, area: Area) -> None:
        within = (slice(a.start - w.start, a.stop - w.start) for a, w in zip(area, window, strict=True))
        self._map[area] = classes[tuple(within)]

    @torch.inference_mode()
    def _classify(self, images: Pixels) -> Pixels:
        logits = self._network(network_input(images, self._device).to(self._dtype))
        return logits.max(dim=1).indices.to("cpu", torch.uint8).numpy()  # max is far quicker than argmax
