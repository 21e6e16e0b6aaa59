"""The default motion test, which asks how long changes last.

Segmentation noise flips pixels back and forth. A slow object takes or leaves pixels for good, and a fast
one holds each of its pixels only briefly.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.sensing.instances import Indices
from pipeline_lib.sensing.tracking import Tracks

MIN_FRAMES_SEEN = 3  # anything briefer is a fault of the segmenter
MIN_SHARE_OF_AREA = 0.01
MIN_SHARE_OF_FLICKER = 0.25


def moving_by_persistence(tracks: Tracks, classes: NDArray[np.uint8], min_change_px: int) -> NDArray[np.bool_]:
    """Each track's verdict; `classes` holds the classes of the changed pixels, shape (frames, pixels)."""
    frames_seen = np.count_nonzero(tracks.areas_px, axis=0)
    count = len(frames_seen)
    if len(classes) < MIN_FRAMES_SEEN:
        return np.zeros(count, dtype=bool)
    area_px = tracks.areas_px.sum(axis=0) / np.maximum(frames_seen, 1)
    third = len(classes) // 3
    # A coin-toss edge settles 4^(1 - third) of its flicker by chance, which matters in short windows.
    share_of_flicker = max(MIN_SHARE_OF_FLICKER, 2 * 4.0 ** (1 - third))
    needed_px = np.maximum(share_of_flicker * _flicker_px(tracks), MIN_SHARE_OF_AREA * area_px)
    needed_px = np.maximum(needed_px, min_change_px)

    left, taken = _settled(classes[:third], classes[-third:]), _settled(classes[-third:], classes[:third])
    first, last = tracks.at_changed[0], tracks.at_changed[-1]
    owner, other = np.concatenate([first[left], last[taken]]), np.concatenate([last[left], first[taken]])
    fast = (_brief_px(tracks, classes) >= tracks.areas_px.sum(axis=0) / 2) & (area_px >= 2 * min_change_px)
    moving = fast | (np.bincount(owner[other == 0], minlength=count) >= needed_px)
    # Where two objects trade pixels, one covers the other: the one seen to move, or else the smaller.
    credited = (other == 0) | (~moving[other] & (area_px[owner] < area_px[other]))
    moving |= np.bincount(owner[credited], minlength=count) >= needed_px
    return moving & (frames_seen >= MIN_FRAMES_SEEN)


def _settled(held: NDArray[np.uint8], other_end: NDArray[np.uint8]) -> Indices:
    """The pixels that have one class in every frame of `held` and in no frame of `other_end`."""
    return np.flatnonzero((held == held[0]).all(axis=0) & (other_end != held[0]).all(axis=0))


def _flicker_px(tracks: Tracks) -> NDArray[np.float64]:
    """How many pixels each track gains and loses from one frame to the next, on average."""
    before, after = tracks.at_changed[:-1].ravel(), tracks.at_changed[1:].ravel()
    lost_px = np.bincount(before.take(np.flatnonzero(before != after)), minlength=tracks.areas_px.shape[1])
    return (2 * lost_px + tracks.areas_px[-1] - tracks.areas_px[0]) / (len(tracks.areas_px) - 1)


def _brief_px(tracks: Tracks, classes: NDArray[np.uint8]) -> Indices:
    """Each track's pixels, summed over frames, that have its class for at most a quarter of the window."""
    dwell = np.zeros_like(classes)
    for frame in classes:
        dwell += (classes == frame).view(np.uint8)
    brief = np.flatnonzero(dwell <= len(classes) // 4)
    return np.bincount(tracks.at_changed.take(brief), minlength=tracks.areas_px.shape[1])
