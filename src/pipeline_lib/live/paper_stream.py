"""The `paper` predictor, one frame at a time. Each mask is encoded once, and so are the voxels."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.live.fit import difference_from_target
from pipeline_lib.models.paper import DYNAMIC_FEATURES, STATIC_FEATURES, PaperNetwork, mask_levels
from pipeline_lib.models.settings import Model
from pipeline_lib.sensing.motion import MotionDetector
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.stitching import Pixels, Stitcher
from pipeline_lib.sensing.voxel_settings import Voxels
from pipeline_lib.sensing.voxels import scan_voxels
from pipeline_lib.training.views import station_views

TUNE_HERE = "Fine-tune for this site, or use a `geometry` checkpoint, which serves any"


class PaperStream:
    def __init__(
        self,
        network: PaperNetwork,
        checkpoint: dict[str, Any],
        site: RawSite,
        stations: Sequence[BaseStation],
    ) -> None:
        self._network, self._model = network, Model(**checkpoint["settings"]["model"])
        if "finetuning" in checkpoint and (
            difference := difference_from_target(site.description, stations, checkpoint)
        ):
            raise InputError(site.folder, difference, TUNE_HERE)
        if self._model.positions == "site" and len(stations) > network.stations:
            cause = (
                f"it has {len(stations)} base stations, and the checkpoint has outputs for {network.stations}"
            )
            raise InputError(site.folder, cause, TUNE_HERE)
        self._stations, self._motion = len(stations), Motion(**checkpoint.get("motion") or {})
        self._origins_m, self._axes = station_views(site.folder.name, stations, self._model.positions)
        self._static = torch.zeros(1, STATIC_FEATURES)
        if checkpoint.get("voxels") and (scan := site.scan_file()):
            voxels = scan_voxels(scan, site.description.bounds_m, Voxels(**checkpoint["voxels"]))[0]
            self._static = network.static(torch.from_numpy(voxels)[None].movedim(4, 1))
        self.restart()

    def watch(self, stitcher: Stitcher, classes: Sequence[str]) -> None:
        """The masks are used as they are, wherever the cameras hang."""

    def restart(self) -> None:
        self._detector = MotionDetector(self._motion, self._model.window)
        self._dynamic = deque([torch.zeros(DYNAMIC_FEATURES)] * self._model.window, self._model.window)

    def see(self, frame: int, class_map: Pixels | None, user_m: Floats) -> None:
        if class_map is None:
            self._dynamic.append(torch.zeros(DYNAMIC_FEATURES))
            return
        for _, mask in self._detector.step(frame, class_map):
            levels = torch.from_numpy(mask_levels(mask, self._model.mask_px))
            self._dynamic.append(self._network.dynamic(levels[None, None] / 255)[0])

    def scores(self, position_m: Floats, heading_deg: Floats) -> Tensor:
        seen_m = torch.tensor((position_m - self._origins_m[:, None]) @ self._axes, dtype=torch.float32)
        user = self._network.user(seen_m.flatten(0, 1)).unflatten(0, seen_m.shape[:2])
        dynamic = torch.stack(list(self._dynamic)).expand(len(user), -1, -1)
        return self._network(user, dynamic, self._static.expand(len(user), -1)).flatten(0, 1)[
            : self._stations
        ]
