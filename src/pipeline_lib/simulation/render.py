"""Camera frames and class masks by ray casting. What stays put is cast and shaded only once."""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.images import write_png
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.progress import progress
from pipeline_lib.simulation.camera_rig import CameraRig
from pipeline_lib.simulation.ray_casting import Hits, cast
from pipeline_lib.simulation.settings import Rendering
from pipeline_lib.simulation.shading import Shader
from pipeline_lib.simulation.threads import thread_count

NOISE_SPARE = 1 << 20  # each frame's noise is one pool read from another of this many offsets


def render_trajectory(scene: Scene, site: SiteDescription, rendering: Rendering, folder: Path) -> None:
    """Write `images/<camera>/<frame>.png` and `masks/<camera>/<frame>.png` into a trajectory's folder."""
    cameras = {camera.name: camera.calibration for camera in site.cameras if camera.calibration}
    rig = CameraRig(list(cameras.values()))
    # A ray that hits nothing has body -1, and takes the first class.
    class_names = [body.class_name for body in scene.fixed + scene.moving] + [next(iter(site.mask_values))]
    mask_values = np.array([site.mask_values[name] for name in class_names], np.uint8)
    random = np.random.default_rng(zlib.crc32(scene.user_position_m[0].tobytes()))
    pictures = render_frames(scene, rig, mask_values, random)
    noise = random.standard_normal(3 * len(rig.rays) + NOISE_SPARE, np.float32) * rendering.noise_levels
    noise = noise.round().clip(-127, 127).astype(np.int8)

    with (
        atomic_path(folder / "images") as images,
        atomic_path(folder / "masks") as masks,
        ThreadPoolExecutor(thread_count()) as pool,  # compressing the noise takes longer than drawing
    ):
        folders = [kind / name for kind in (images, masks) for name in cameras]
        for frame, (colours, classes) in zip(progress(scene.frames, "frames"), pictures, strict=True):
            grain = noise[random.integers(NOISE_SPARE) :][: colours.size]
            noisy = cv2.add(colours.reshape(1, -1), grain[None], dtype=cv2.CV_8U).reshape(-1, 3)
            files = [one / f"{frame:05d}.png" for one in folders]
            list(pool.map(write_png, files, rig.images(noisy) + rig.images(classes)))


def render_frames(
    scene: Scene, rig: CameraRig, mask_values: NDArray[np.uint8], random: np.random.Generator
) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.uint8]]]:
    """Per frame, each ray's noise-free colour and its body's entry in `mask_values` (fixed bodies first)."""
    fixed, moving = scene.fixed, scene.moving
    shader = Shader(fixed + moving, random)
    backdrop = cast(fixed, rig.rays)
    backdrop_colours = _colours(shader, rig.rays, backdrop, 0)
    backdrop_classes = mask_values[backdrop.body]
    for step in range(len(scene.frames)):
        near = rig.rays_near([body.vertices_at(step) for body in moving])
        hits = cast(moving, rig.rays.take(near, axis=0), step)
        front = (hits.distance_m < backdrop.distance_m[near]).nonzero()[0]
        shown = Hits(hits.distance_m[front], hits.body[front] + len(fixed), hits.normal.take(front, axis=0))
        covered = near[front]
        colours, classes = backdrop_colours.copy(), backdrop_classes.copy()
        colours[covered] = _colours(shader, rig.rays.take(covered, axis=0), shown, step)
        classes[covered] = mask_values[shown.body]
        yield colours, classes


def _colours(shader: Shader, rays: NDArray[np.float32], hits: Hits, step: int) -> NDArray[np.uint8]:
    colours = np.zeros((len(rays), 3), np.uint8)
    for body in np.bincount(hits.body + 1)[1:].nonzero()[0].tolist():
        own = (hits.body == body).nonzero()[0]
        (origins_m, directions), normals = np.hsplit(rays.take(own, axis=0), 2), hits.normal.take(own, axis=0)
        normals *= -np.sign(np.einsum("ij,ij->i", normals, directions))[:, None]
        points_m = origins_m + directions * hits.distance_m[own, None]
        colours[own] = shader.shade(body, step, points_m, normals).clip(0, 255)
    return colours
