"""The default motion test, which asks how long changes last and whether they keep coming.

A segmenter's noise flips pixels back and forth, or redraws an outline all at once. A slow object takes or
leaves pixels for good, frame after frame, and a fast one holds each of its pixels only briefly.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.sensing.instances import Indices
from pipeline_lib.sensing.tracking import Tracks

MIN_FRAMES_SEEN = 3  # anything briefer is a fault of the segmenter
MIN_SHARE_OF_AREA = 0.005
MIN_FAST_AREA_PX = 6
IGNORED_STEPS = 2  # a track's largest, which may be redrawn outlines


def moving_by_persistence(tracks: Tracks, min_change_px: int) -> NDArray[np.bool_]:
    frames, count = tracks.areas_px.shape
    if frames < MIN_FRAMES_SEEN:
        return np.zeros(count, dtype=bool)
    frames_seen, total_px = np.count_nonzero(tracks.areas_px, axis=0), tracks.areas_px.sum(axis=0)
    area_px = total_px / np.maximum(frames_seen, 1)
    end_frames = 1 if frames < 6 else max(2, frames // 8)
    # Between single frames, noise alone settles as many pixels as flicker.
    noise_px = _flicker_px(tracks) * (2 if end_frames == 1 else 1)
    needed_px = np.maximum(np.maximum(noise_px, MIN_SHARE_OF_AREA * area_px), min_change_px)
    owner, other, other_class, step = _lasting_changes(tracks, end_frames)
    counted_steps = frames - min(IGNORED_STEPS, frames // 6)

    def changed_enough(credited: NDArray[np.bool_]) -> NDArray[np.bool_]:
        per_step_px = np.bincount((owner * frames + step)[credited], minlength=count * frames)
        return np.sort(per_step_px.reshape(count, frames))[:, :counted_steps].sum(axis=1) >= needed_px

    fast = (_brief_px(tracks) >= total_px / 2) & (area_px >= MIN_FAST_AREA_PX)
    moving = fast | changed_enough(other_class == 0)
    # Where two objects trade pixels, one covers the other: the one seen to move, or else the smaller.
    covers = (other_class == 0) | (~moving[other] & (area_px[owner] < area_px[other]))
    moving |= changed_enough(covers)
    return moving & (frames_seen >= MIN_FRAMES_SEEN)


def _lasting_changes(tracks: Tracks, end_frames: int) -> tuple[Indices, ...]:
    """Pixels that have a class all through one end of the window and never in the other end.

    Returns the track that holds each, its track and class at the other end, and when it changed.
    """
    found = []
    for direction in (1, -1):
        classes, owners = tracks.classes_at_changed[::direction], tracks.at_changed[::direction]
        same = classes == classes[0]
        pixels = np.flatnonzero(same[:end_frames].all(axis=0) & ~same[-end_frames:].any(axis=0))
        held_frames = same.take(pixels, axis=1).sum(axis=0)
        step = held_frames if direction == 1 else len(classes) - held_frames
        found.append([owners[0, pixels], owners[-1, pixels], classes[-1, pixels], step])
    owner, other, other_class, step = np.hstack(found)
    return owner, other, other_class, step


def _flicker_px(tracks: Tracks) -> NDArray[np.float64]:
    """How many pixels each track gains and loses from one frame to the next, on average."""
    before, after = tracks.at_changed[:-1].ravel(), tracks.at_changed[1:].ravel()
    lost_px = np.bincount(before.take(np.flatnonzero(before != after)), minlength=tracks.areas_px.shape[1])
    return (2 * lost_px + tracks.areas_px[-1] - tracks.areas_px[0]) / (len(tracks.areas_px) - 1)


def _brief_px(tracks: Tracks) -> Indices:
    """Each track's pixels, summed over frames, that have its class for at most a quarter of the window."""
    classes = tracks.classes_at_changed
    dwell = np.zeros_like(classes)
    for frame in classes:
        dwell += (classes == frame).view(np.uint8)
    brief = np.flatnonzero(dwell <= len(classes) // 4)
    return np.bincount(tracks.at_changed.take(brief), minlength=tracks.areas_px.shape[1])
