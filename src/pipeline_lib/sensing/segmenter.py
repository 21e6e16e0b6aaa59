"""Class maps (Eq. 7) of a fixed view's frames, one frame at a time."""

import copy

import torch

from pipeline_lib.hardware import fast_bfloat16, pick_device
from pipeline_lib.sensing.segment_file import TrainedSegmenter
from pipeline_lib.sensing.segment_network import fold_normalisation, network_input, padded
from pipeline_lib.sensing.segment_thinning import fill_in
from pipeline_lib.sensing.stitching import Pixels


class Segmenter:
    """Make one for each sequence of frames.

    A pixel keeps its last class until another clearly beats it, so noise does not make still objects flicker.
    """

    def __init__(self, trained: TrainedSegmenter) -> None:
        settings = trained.settings
        self.classes = settings.classes
        self._pixel_step = settings.pixel_step or 1
        self._hysteresis = settings.hysteresis
        self._device = pick_device(settings.device)
        self._dtype = torch.bfloat16 if settings.bfloat16 and fast_bfloat16(self._device) else torch.float32
        self._network = copy.deepcopy(trained.network).eval()
        fold_normalisation(self._network)
        self._network.to(self._device, self._dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._last_map: Pixels | None = None

    def step(self, image: Pixels) -> Pixels:
        """The class indices (height, width) of the next stitched RGB frame."""
        last_map = self._last_map
        if last_map is not None and last_map.shape != image.shape[:2]:
            last_map = None
        thinned = slice(None, None, self._pixel_step)
        samples = self._classify(
            image[thinned, thinned], None if last_map is None else last_map[thinned, thinned]
        )
        classes = fill_in(samples, image, self._pixel_step, last_map)
        if self._hysteresis:
            self._last_map = classes.copy()
        return classes

    @torch.inference_mode()
    def _classify(self, image: Pixels, last_classes: Pixels | None) -> Pixels:
        height, width = image.shape[:2]
        batch = network_input(self._network, padded(image)[None]).to(self._device, self._dtype)
        logits = self._network(batch)[0, :, :height, :width]
        best, classes = logits.max(dim=0)  # far quicker than argmax
        if last_classes is not None:
            last = torch.from_numpy(last_classes).to(self._device, torch.int64)
            classes = classes.where(best - logits.gather(0, last[None])[0] > self._hysteresis, last)
        return classes.to("cpu", torch.uint8).numpy()
