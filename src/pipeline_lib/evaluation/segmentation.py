"""Eq. 8 and 9 over a whole site."""

import json
from collections import defaultdict
from statistics import fmean
from typing import Any

from pipeline_lib.training.settings import PreparedSite


def segmentation_figures(site: PreparedSite) -> dict[str, Any] | None:
    """The means over all frames that have true masks, or None if none has."""
    parts = [
        json.loads(t.segmentation_scores.read_text()) for t in site.trajectories if t.segmentation_scores
    ]
    scored = [part for part in parts if part["scored_frames"]]
    frames = sum(part["scored_frames"] for part in scored)
    if not frames:
        return None
    names = {"precision": "pixel_accuracy", "miou": "miou"}
    means = {
        name: sum(part[key] * part["scored_frames"] for part in scored) / frames
        for name, key in names.items()
    }
    return (
        {"frames": frames}
        | means
        | {key: _class_means(scored, key) for key in ("class_precision", "class_iou")}
    )


def _class_means(parts: list[dict[str, Any]], key: str) -> dict[str, float]:
    """Over the trajectories in which each class was seen."""
    shares = defaultdict(list)
    for name, share in (item for part in parts for item in part.get(key, {}).items()):
        if share is not None:
            shares[name].append(share)
    return {name: fmean(each) for name, each in shares.items()}
