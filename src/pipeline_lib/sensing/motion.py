"""Algorithm 3: from class maps to masks of the instances that move."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.formats.frame_stack import FrameStack, write_frame_stack
from pipeline_lib.progress import progress
from pipeline_lib.sensing.motion_ljung_box import moving_by_ljung_box
from pipeline_lib.sensing.motion_persistence import moving_by_persistence
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.tracking import Window

NumberedMask = tuple[int, NDArray[np.bool_]]


class MotionDetector:
    """Gives each frame one mask, judged from the window that ends at it.

    The first frames, and those after a gap in the numbers, wait for the first full window and share its
    verdicts. They wait for no more than `model_window` frames, so that the predictor never sees the future.
    """

    def __init__(self, settings: Motion, model_window: int | None = None) -> None:
        self._settings = settings
        self._first_window = min(settings.window, model_window or settings.window)
        self._window: Window | None = None
        self._next_frame = 0
        self._waiting: list[int] = []

    def step(self, frame: int, class_map: NDArray[np.uint8]) -> list[NumberedMask]:
        """The masks that this frame completes, oldest first."""
        masks = []
        if self._window is None or frame != self._next_frame:
            masks = self.flush()
            self._window = Window(self._settings.window, class_map.shape, self._settings.speck_ratio)
        self._window.push(class_map)
        self._next_frame = frame + 1
        self._waiting.append(frame)
        return masks + self.flush() if len(self._window.frames) >= self._first_window else masks

    def flush(self) -> list[NumberedMask]:
        """The masks of the frames that still wait, judged from the frames seen so far."""
        if self._window is None or not self._waiting:
            return []
        window, settings, tracks = self._window, self._settings, self._window.tracks()
        if settings.test == "ljung_box":
            moving = moving_by_ljung_box(tracks, settings.lags, settings.significance)
        else:
            moving = moving_by_persistence(tracks, settings.min_change_px)
        moving[0] = False  # the background
        waiting, self._waiting = self._waiting, []
        return [
            (frame, window.frames[row].mask(moving[tracks.of_instances[row]]).reshape(window.shape))
            for row, frame in enumerate(waiting, start=-len(waiting))
        ]


def write_dynamic_masks(maps: Path, settings: Motion, output: Path, model_window: int | None = None) -> None:
    """Turn a frame stack of class maps into one of boolean masks."""
    stack, detector = FrameStack(maps), MotionDetector(settings, model_window)

    def masks() -> Iterator[NumberedMask]:
        for frame in progress(stack.frames, "frames"):
            yield from detector.step(frame, stack[frame])
        yield from detector.flush()

    write_frame_stack(output, masks())
