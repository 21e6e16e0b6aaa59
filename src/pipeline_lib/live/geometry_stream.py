"""The `geometry` predictor, one frame at a time."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from pipeline_lib.formats.box_files import NOTHING_SEEN
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.live.fit import difference_from_target
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.memory import LabelMemory
from pipeline_lib.models.prospects import CORRECTION_SIZE, Place, Radios, log_chances
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.objects import ObjectLocator, object_locator
from pipeline_lib.sensing.scan_boxes import scan_surfaces
from pipeline_lib.sensing.stitching import Pixels, Stitcher
from pipeline_lib.training.checkpoint import stored_codebooks

log = logging.getLogger(__name__)


class GeometryStream:
    def __init__(
        self,
        network: GeometryNetwork,
        checkpoint: dict[str, Any],
        site: RawSite,
        stations: Sequence[BaseStation],
    ) -> None:
        self._network, self._checkpoint, self._site = network, checkpoint, site.description
        self._model = model = Model(**checkpoint["settings"]["model"])
        scan = site.scan_file() if model.scan else None
        surfaces = scan_surfaces(scan, self._site.bounds_m) if scan else ()
        self._place = Place(stations, self._site.user_orientation_deg, *surfaces)
        self._corrections = np.zeros((len(stations), CORRECTION_SIZE))
        is_traced, is_tuned = bool(self._site.simulated_by), "finetuning" in checkpoint
        if (difference := difference_from_target(self._site, stations, checkpoint)) is None:
            self._corrections = np.array(checkpoint["corrections"])
            is_traced = all(target["label_method"] != "sweep" for target in checkpoint["target"].values())
        elif is_tuned:
            log.warning(
                "%s: %s. What was tuned for single base stations is left out", site.folder, difference
            )
            network.memory = LabelMemory(0, 1)
        period_s = Radio(**checkpoint["radio"]).sample_period_s
        self._radios = Radios(
            stored_codebooks(checkpoint), period_s, model.frequency_hz if is_traced else None
        )
        self._locator: ObjectLocator | None = None
        self._seen = NOTHING_SEEN

    def watch(self, stitcher: Stitcher, classes: Sequence[str]) -> None:
        self._locator = object_locator(stitcher, self._site, classes, Objects(**self._checkpoint["objects"]))

    def restart(self) -> None:
        self._seen = NOTHING_SEEN
        if self._locator:
            self._locator.restart()

    def see(self, frame: int, class_map: Pixels | None, user_m: Floats) -> None:
        self._seen = NOTHING_SEEN
        if self._locator and class_map is not None:
            self._seen = self._locator.step(frame, class_map, user_m)

    def scores(self, position_m: Floats, heading_deg: Floats) -> Tensor:
        station = np.arange(len(self._corrections))
        position_m, heading_deg = (
            np.broadcast_to(each, (len(station), *each.shape)) for each in (position_m, heading_deg)
        )
        seen = [self._seen] * len(station)
        links = self._place.prospects(
            station, position_m, heading_deg, seen, self._network.tiers, self._model.horizon
        )
        return log_chances(self._network, self._radios.inputs(links, self._corrections), station)
