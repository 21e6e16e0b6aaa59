"""Algorithms 1 to 3 written plainly: a full-frame mask per instance, and statsmodels for the test."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from statsmodels.stats.diagnostic import acorr_ljungbox

from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.tracking import JUMP_AREA_RATIO, JUMP_REACH


@dataclass(eq=False)
class Instance:
    class_index: int
    mask: np.ndarray
    area_px: int
    earlier: list["Instance"] = field(default_factory=list)

    @cached_property
    def centre_px(self) -> np.ndarray:
        return np.argwhere(self.mask).mean(axis=0)


def plain_instances(class_map: np.ndarray, speck_ratio: float) -> list[Instance]:
    instances = []
    for class_index in range(1, int(class_map.max()) + 1):
        labels, count = ndimage.label(class_map == class_index)
        areas_px = np.bincount(labels[labels > 0], minlength=count + 1)
        kept = sorted(range(1, count + 1), key=areas_px.__getitem__)
        while len(kept) > 1 and areas_px[kept[0]] * (len(kept) - 1) < speck_ratio * areas_px[kept[1:]].sum():
            del kept[0]
        instances += [Instance(class_index, labels == label, areas_px[label]) for label in kept]
    return instances


def plain_masks(class_maps: Iterable[np.ndarray], settings: Motion) -> Iterator[np.ndarray]:
    window: list[list[Instance]] = []
    for number, class_map in enumerate(class_maps, start=1):
        window = [*window, plain_instances(class_map, settings.speck_ratio)][-settings.window :]
        if len(window) > 1:
            _link(window[-2], window[-1])
        for instance in window[0]:
            instance.earlier.clear()
        if number >= settings.window:
            empty = np.zeros(class_map.shape, bool)
            moving = _moving(window, empty, settings)
            for frame in window if number == settings.window else window[-1:]:
                yield _union(frame, moving, empty)


def _link(before: list[Instance], now: list[Instance]) -> None:
    for new in now:
        new.earlier = [
            old for old in before if old.class_index == new.class_index and (old.mask & new.mask).any()
        ]
    vanished = [old for old in before if not any(old in new.earlier for new in now)]
    for new in now:
        candidates = [old for old in vanished if old.class_index == new.class_index]
        if candidates and not new.earlier:
            old = min(candidates, key=lambda old: math.dist(old.centre_px, new.centre_px))
            near = math.dist(old.centre_px, new.centre_px) <= JUMP_REACH * math.sqrt(new.area_px)
            if near and max(old.area_px / new.area_px, new.area_px / old.area_px) <= JUMP_AREA_RATIO:
                new.earlier.append(old)


def _moving(window: list[list[Instance]], empty: np.ndarray, settings: Motion) -> set[Instance]:
    tracks = DisjointSet(instance for frame in window for instance in frame)
    for instance in tracks:
        for old in instance.earlier:
            tracks.merge(old, instance)
    moving = set()
    for track in tracks.subsets():
        first, *later = (_union(frame, track, empty) for frame in window)
        differences = [np.count_nonzero(mask ^ first) for mask in later]
        if len(set(differences)) > 1:
            p_value = acorr_ljungbox(differences, lags=[settings.lags])["lb_pvalue"].item()
            if p_value < settings.significance:
                moving |= track
    return moving


def _union(frame: list[Instance], chosen: set[Instance], empty: np.ndarray) -> np.ndarray:
    masks = [instance.mask for instance in frame if instance in chosen]
    return reduce(np.logical_or, masks or [empty])
