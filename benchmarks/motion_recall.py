"""How often each motion test is right about the bodies of simulated factories, whose true motion is known.

Run `python -m benchmarks.motion_recall [--segmenter FILE] [--camera-px 120]`. It prints a CSV table.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.sensing.motion import MotionDetector
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.segment_file import load_segmenter
from pipeline_lib.sensing.segmenter import Segmenter
from pipeline_lib.sensing.stitching import Stitcher
from pipeline_lib.simulation.camera_rig import CameraRig
from pipeline_lib.simulation.factory.equipment import CLASSES
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.render import render_frames
from pipeline_lib.simulation.settings import Factory, Rendering

MIN_VISIBLE_SHARE = 1 / 2400  # of the view: a square metre of floor
VISIBLE_CHANGE = 0.05  # of a true silhouette, between the ends of the window


@dataclass(frozen=True)
class Clip:
    maps: NDArray[np.uint8]  # shape (frames, height, width)
    bodies: NDArray[np.uint8]  # the body that each pixel truly shows, of the same shape
    classes: NDArray[np.uint8]  # per body
    moved: NDArray[np.bool_]  # whether a body's pose differs from the frame before, (frames - 1, bodies)


def simulate_clip(factory: Factory, segmenter_path: Path | None = None) -> Clip:
    """Predicted maps if there is a segmenter, or else the true ones."""
    scene, site = factory_scene(factory, 0), factory_description(factory)
    cameras = {camera.name: camera.calibration for camera in site.cameras if camera.calibration}
    rig = CameraRig(list(cameras.values()))
    stitcher = Stitcher(site, {name: camera.size_px for name, camera in cameras.items()}, "factory")
    segmenter = Segmenter(load_segmenter(segmenter_path)) if segmenter_path else None
    classes = np.array(
        [*(CLASSES.index(body.class_name) for body in scene.fixed + scene.moving), 0], np.uint8
    )
    random = np.random.default_rng(factory.seed)

    def view(values: NDArray) -> NDArray[np.uint8]:
        return stitcher.stitch(dict(zip(cameras, rig.images(values), strict=True)))

    maps, bodies = [], []
    for colours, shown in render_frames(scene, rig, np.arange(len(classes), dtype=np.uint8), random):
        bodies.append(view(shown))
        if segmenter:
            noise = Rendering().noise_levels * random.standard_normal(colours.shape, np.float32)
            maps.append(segmenter.step(view((colours + noise).round().clip(0, 255).astype(np.uint8))))
        else:
            maps.append(classes[bodies[-1]])
    moved = np.zeros((len(maps) - 1, len(classes)), bool)
    for number, body in enumerate(scene.moving, start=len(scene.fixed)):
        moved[:, number] = np.diff(body.poses, axis=0).any(axis=(1, 2))
    return Clip(np.array(maps), np.array(bodies), classes, moved)


def verdicts(clip: Clip, settings: Motion) -> Iterator[tuple[int, int, bool, bool]]:
    """Frame, body, whether it moves, and whether most of its visible pixels are in the mask.

    Bodies that are all but hidden, or that start or stop within the window, are left out.
    """
    detector = MotionDetector(settings)
    for step, class_map in enumerate(clip.maps):
        for frame, mask in detector.step(step, class_map):
            visible_px = np.bincount(clip.bodies[frame].ravel(), minlength=len(clip.classes))
            masked_px = np.bincount(clip.bodies[frame][mask], minlength=len(clip.classes))
            moved = clip.moved[step - settings.window + 1 : step]
            counted = (visible_px >= MIN_VISIBLE_SHARE * mask.size) & (moved == moved[0]).all(axis=0)
            for body in np.flatnonzero(counted & (clip.classes > 0)):
                yield frame, body, moved[0, body], masked_px[body] > visible_px[body] / 2


def groups(clip: Clip, frame: int, body: int, moves: bool) -> Iterator[str]:
    name, state = CLASSES[clip.classes[body]], "moving" if moves else "stationary"
    yield f"all {state}"
    yield f"{state} {name if name in ('arm', 'vehicle') else 'other'}"
    if moves:
        start = max(frame - Motion().window + 1, 0)
        first, last = clip.bodies[[start, start + Motion().window - 1]] == body
        if np.count_nonzero(first ^ last) >= VISIBLE_CHANGE * np.count_nonzero(first | last):
            yield "visibly moving"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segmenter", type=Path, help="by default, the true class maps are used")
    parser.add_argument("--camera-px", type=int, default=120)
    parser.add_argument("--frames", type=int, default=64)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1000, 1010))
    options = parser.parse_args()
    cases: Counter[tuple[str, str]] = Counter()
    right: Counter[tuple[str, str]] = Counter()
    for seed in options.seeds:
        factory = Factory(seed=seed, frames=options.frames, camera_px=options.camera_px)
        clip = simulate_clip(factory, options.segmenter)
        for settings in (Motion(), Motion(test="ljung_box")):
            for frame, body, moves, masked in verdicts(clip, settings):
                for group in groups(clip, frame, body, moves):
                    cases[settings.test, group] += 1
                    right[settings.test, group] += int(masked == moves)
    print("test,bodies,cases,recall")
    for key in sorted(cases):
        print(*key, cases[key], f"{right[key] / cases[key]:.4f}", sep=",")


if __name__ == "__main__":
    main()
