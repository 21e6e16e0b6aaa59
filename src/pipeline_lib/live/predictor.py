"""Live prediction (Algorithm 4's predicting stage), through the same steps as the workflow."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.evaluation.confidence import REPORTED_COVERAGE, least_chance, sweep_sizes
from pipeline_lib.formats.raw_site import RawSite, open_site
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.live.fit import check_timing
from pipeline_lib.live.geometry_stream import GeometryStream
from pipeline_lib.live.paper_stream import PaperStream
from pipeline_lib.models.forecast import forecast
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.settings import Model
from pipeline_lib.sensing.segmenter import Segmenter
from pipeline_lib.sensing.stitching import Pixels, Stitcher
from pipeline_lib.sites.exports import recording
from pipeline_lib.training.checkpoint import load_checkpoint, stored_codebooks, stored_segmenter

MOST_MISSED = 8  # frames in a row that are bridged


@dataclass(frozen=True)
class Prediction:
    """For `frame`, which lies the model's horizon ahead. Rows follow the predictor's `stations`."""

    frame: int
    chances: Floats  # that each pair is the best, shape (stations, pairs)
    held_out: Sequence[Sequence[float]]

    def top(self, count: int) -> NDArray[np.intp]:
        """The likeliest pairs, shape (stations, count)."""
        return np.argsort(-self.chances, axis=1, kind="stable")[:, :count]

    def sweeps(self, coverage: float = REPORTED_COVERAGE) -> list[NDArray[np.intp]]:
        """For each base station, the fewest pairs that hold the best one this share of the time."""
        sizes = sweep_sizes(self.chances, least_chance(self.held_out, coverage))
        return [pairs[:size] for pairs, size in zip(self.top(int(sizes.max())), sizes, strict=True)]


class Predictor:
    """Follows one user. Of the site's folder it needs only site.yaml and the scan."""

    @torch.inference_mode()
    def __init__(self, checkpoint: str | PathLike, site: str | PathLike | RawSite) -> None:
        network, facts = load_checkpoint(Path(checkpoint))
        self._site = site = site if isinstance(site, RawSite) else open_site(Path(site))
        self._model = Model(**facts["settings"]["model"])
        check_timing(site.folder, site.description, facts, self._model)
        self.stations, self.rx_beams = _stations(site), stored_codebooks(facts)[1].beams
        self._held_out = list(facts.get("held_out_chances", {}).values())
        self._trained = stored_segmenter(facts, Path(checkpoint))
        self._stream = (
            GeometryStream(network, facts, site, self.stations)
            if isinstance(network, GeometryNetwork)
            else PaperStream(network, facts, site, self.stations)
        )
        self._stitcher: Stitcher | None = None
        self._cameras: set[str] = set()
        self._track: deque[Floats] = deque(maxlen=self._model.window)  # x, y, z and heading
        self.restart()

    @property
    def uses_cameras(self) -> bool:
        return self._trained is not None

    def restart(self) -> None:
        """Forget the frames so far, as for another pass of the user."""
        self._track.clear()
        self._stream.restart()
        self._segmenter = self._trained and Segmenter(self._trained)
        self._class_map: Pixels | None = None
        self._last_frame: int | None = None
        self._unplaced = self._unseen = 0

    @torch.inference_mode()
    def step(
        self,
        frame: int,
        position_m: ArrayLike | None,
        heading_deg: float | None = None,
        images: Mapping[str, Pixels] | None = None,
    ) -> Prediction | None:
        """The prediction from the window that ends at `frame`, or None until there is a whole one.

        `images` holds each camera's RGB levels, shape (height, width, 3). Up to MOST_MISSED frames in a row
        may lack their position or images, or be left out: the user is moved on, and the last view is held.
        """
        if self._last_frame is not None and frame <= self._last_frame:
            cause = f"it does not come after frame {self._last_frame}"
            raise InputError(f"frame {frame}", cause, "Give frames in order, or call restart() first")
        pose = np.append(
            np.full(3, np.nan) if position_m is None else position_m,
            np.nan if heading_deg is None else heading_deg,
        )
        if pose.shape != (4,):
            raise InputError(
                f"frame {frame}", "the position is not three numbers", "Give x, y and z in metres"
            )
        view = self._view(images) if images and self._segmenter else None
        if self._last_frame is not None and frame - self._last_frame - 1 > MOST_MISSED:
            self.restart()
        for dropped in range(frame if self._last_frame is None else self._last_frame + 1, frame):
            self._advance(dropped, np.full(4, np.nan), None)
        self._advance(frame, pose, view)
        if len(self._track) < (1 if self._model.short_windows else self._model.window):
            return None
        track = np.pad(self._track, ((self._model.window - len(self._track), 0), (0, 0)), "edge")
        chances = self._stream.scores(track[:, :3], track[:, 3]).softmax(dim=1).numpy()
        return Prediction(frame + self._model.horizon, chances, self._held_out)

    def _view(self, images: Mapping[str, Pixels]) -> Pixels:
        for camera, image in images.items():
            if image.dtype != np.uint8 or image.shape[2:] != (3,):
                cause = f"its image has the shape {image.shape} and the type {image.dtype}"
                raise InputError(
                    f"camera {camera}", cause, "Give RGB levels as uint8, shaped (height, width, 3)"
                )
        if self._stitcher is None or not images.keys() <= self._cameras:
            assert self._segmenter
            sizes = {camera: image.shape[1::-1] for camera, image in images.items()}
            self._stitcher = Stitcher(self._site.description, sizes, self._site.folder)
            self._cameras = set(images)
            self._stream.watch(self._stitcher, self._segmenter.classes)
        return self._stitcher.stitch(images)

    def _advance(self, frame: int, pose: Floats, view: Pixels | None) -> None:
        self._unplaced = 0 if np.isfinite(pose[:3]).all() else self._unplaced + 1
        if self._unplaced and (not self._track or self._unplaced > MOST_MISSED):
            if self._track:
                self.restart()
            self._last_frame = frame
            return
        if self._unplaced:
            track = np.array(self._track)[None]
            pose[:3] = forecast(track[..., :3], track[..., 3], 1).position_m[0]
        if not np.isfinite(pose[3]):
            pose[3] = self._track[-1][3] if self._track else 0
        self._track.append(pose)
        self._last_frame, self._unseen = frame, self._unseen + 1 if view is None else 0
        if view is not None and self._segmenter:
            self._class_map = self._segmenter.step(view)
        self._stream.see(frame, self._class_map if self._unseen <= MOST_MISSED else None, pose[:3])


def _stations(site: RawSite) -> tuple[BaseStation, ...]:
    """As declared or, where a position is not, as the first trajectory's files give them."""
    declared = site.description.base_stations
    if declared and all(station.position_m for station in declared):
        return declared
    return recording(site.trajectory(site.trajectory_names()[0]), with_rays=True).stations()
