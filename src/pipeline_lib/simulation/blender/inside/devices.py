"""The cameras, base stations and user of a scene."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline_lib.errors import InputError
from pipeline_lib.simulation.blender.conventions import CAMERA, STATION, USER, plain
from pipeline_lib.simulation.blender.inside.transforms import Array, orientations_deg

DECIMALS = 4
STILL = 1e-4  # the most that an entry of a fixed device's matrix may change
MAX_TILT_CHANGE_DEG = 0.1


def find_cameras(scene: Any, source: str) -> dict[str, Any]:
    remedy = "Name the cameras to use `cam1`, `cam2` and so on"
    return {
        f"cam{n}": camera for n, camera in _find(scene, "CAMERA", CAMERA, source, "camera", remedy).items()
    }


class Devices:
    """Call `record` in each frame, then read the results."""

    def __init__(self, scene: Any, unit_m: float, source: str) -> None:
        self._scene, self._unit_m, self._source = scene, unit_m, source
        self.cameras = find_cameras(scene, source)
        remedy = "Add an Empty named `bs1`, `bs2` and so on at each station's antenna"
        self._stations = _find(scene, "EMPTY", STATION, source, "base station", remedy)
        remedy = "Add an Empty named `user` at the antenna, and parent it to the vehicle"
        self._user = _find(scene, "EMPTY", USER, source, "user", remedy)[0]
        self._matrices: dict[Any, list[Array]] = {}
        self._lenses: dict[Any, list[list[float]]] = {camera: [] for camera in self.cameras.values()}
        for device in (*self.cameras.values(), *self._stations.values(), self._user):
            self._matrices[device] = []
            # What a render leaves out is not animated either.
            device.hide_render = False
            if device.name not in scene.collection.objects:
                scene.collection.objects.link(device)

    def record(self, depsgraph: Any) -> None:
        for device, matrices in self._matrices.items():
            matrices.append(np.array(device.evaluated_get(depsgraph).matrix_world, float))
        for camera, lenses in self._lenses.items():
            lenses.append(self._lens(camera.evaluated_get(depsgraph)))

    def description(self) -> dict[str, Any]:
        """Keys of site.yaml."""
        tilts_deg = orientations_deg(np.array(self._matrices[self._user]))[:, 1:]
        if np.abs((tilts_deg - tilts_deg[0] + 180) % 360 - 180).max() > MAX_TILT_CHANGE_DEG:
            raise InputError(self._source, "`user` pitches or rolls", "Let it turn only about the vertical")
        return {
            "user_orientation_deg": _rounded([0, *tilts_deg[0]], 2),
            "base_stations": [
                {"name": f"bs{n}", "tx_set": n} | self._placement(station)
                for n, station in self._stations.items()
            ],
            "cameras": [
                {"name": name, "calibration": self._calibration(camera)}
                for name, camera in self.cameras.items()
            ],
        }

    def user_track(self) -> tuple[Array, Array]:
        """Positions in metres and headings in degrees."""
        matrices = np.array(self._matrices[self._user])
        return matrices[:, :3, 3] * self._unit_m, orientations_deg(matrices)[:, 0]

    def _placement(self, device: Any) -> dict[str, Any]:
        matrices = np.array(self._matrices[device])
        if np.ptp(matrices, axis=0).max() > STILL:
            raise InputError(self._source, f"`{device.name}` moves", "Keep cameras and base stations still")
        if np.linalg.det(matrices[0]) <= 0:
            raise InputError(self._source, f"`{device.name}` is mirrored or flat", "Give it a positive scale")
        position_m, orientation_deg = matrices[0, :3, 3] * self._unit_m, orientations_deg(matrices[:1])[0]
        return {"position_m": _rounded(position_m), "orientation_deg": _rounded(orientation_deg)}

    def _calibration(self, camera: Any) -> dict[str, Any]:
        lenses = self._lenses[camera]
        if any(lens != lenses[0] for lens in lenses):
            raise InputError(self._source, f"the lens of `{camera.name}` changes", "Remove its animation")
        size_px, focal_px, centre_px = np.reshape(lenses[0], (3, 2))
        lens = {"size_px": size_px.astype(int).tolist(), "focal_px": _rounded(focal_px)}
        if not np.allclose(centre_px, (size_px - 1) / 2):
            lens["centre_px"] = _rounded(centre_px)
        return self._placement(camera) | lens

    def _lens(self, camera: Any) -> list[float]:
        """Size, focal length and centre in pixels, each across and then down."""
        if camera.data.type != "PERSP":
            raise InputError(
                self._source, f"`{camera.name}` is not a perspective camera", "Change its lens type"
            )
        render = self._scene.render
        size_px = np.array([render.resolution_x, render.resolution_y]) * render.resolution_percentage // 100
        corners = np.array(camera.data.view_frame(scene=self._scene), float)
        slopes = corners[:, :2] / corners[:, 2:] * (-1, 1)  # right and down
        focal_px = size_px / np.ptp(slopes, axis=0)
        return [*size_px, *focal_px, *(-slopes.min(axis=0) * focal_px - 0.5)]


def _find(
    scene: Any, kind: str, pattern: re.Pattern[str], source: str, what: str, remedy: str
) -> dict[int, Any]:
    """The objects of a kind whose names fit, by the number in the name."""
    found: dict[int, Any] = {}
    for device in scene.objects:
        match = device.type == kind and pattern.fullmatch(plain(device.name))
        if match and (first := found.setdefault(int(match[1] or 0), device)) != device:
            cause = f"`{first.name}` and `{device.name}` name the same {what}"
            raise InputError(source, cause, "Rename or delete one")
    if not found:
        raise InputError(source, f"has no {what}", remedy)
    if pattern is STATION and 0 in found:
        raise InputError(source, f"has `{found[0].name}`, but base stations count from 1", "Rename it")
    return dict(sorted(found.items()))


def _rounded(values: ArrayLike, decimals: int = DECIMALS) -> list[float]:
    return (np.asarray(values).round(decimals) + 0.0).tolist()
