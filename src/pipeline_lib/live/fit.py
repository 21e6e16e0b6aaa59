"""Whether a site suits a checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.models.settings import Model

NEAR = {"position_m": 0.05, "orientation_deg": 0.2}


def check_timing(folder: Path, site: SiteDescription, checkpoint: dict[str, Any], model: Model) -> None:
    trained = next(iter((checkpoint.get("target") or checkpoint["sources"]).values()))
    if model.spans_time and site.frame_rate_hz != trained["frame_rate_hz"]:
        cause = (
            f"it has {site.frame_rate_hz:g} frames a second, and the checkpoint {trained['frame_rate_hz']:g}"
        )
        raise InputError(folder, cause, "Correct frame_rate_hz, or train at this rate")
    if model.spans_time and site.receivers == "grid":
        cause = "it is a grid of points, and the checkpoint predicts from a time series"
        raise InputError(folder, cause, "Train with model.window 1 and model.horizon 0")


def difference_from_target(
    site: SiteDescription, stations: Sequence[BaseStation], checkpoint: dict[str, Any]
) -> str | None:
    """How this site differs from the one that the checkpoint was made for, or None if it is that one."""
    if "target" not in checkpoint:
        return "the checkpoint is only pretrained"
    ((name, target),) = checkpoint["target"].items()
    tuned = [BaseStation(**station) for station in target["base_stations"]]
    facts: list[tuple] = [("number of base stations", len(stations), len(tuned), 0.0)]
    for own, other in zip(stations, tuned, strict=False):
        facts += [
            (f"{key} of {own.name}", getattr(own, key), getattr(other, key), near)
            for key, near in NEAR.items()
        ]
    differing = [fact[:3] for fact in facts if not np.allclose(fact[1], fact[2], 0, fact[3])]
    differing += [
        (key, site.place[key], was)
        for key, was in (target.get("place") or {}).items()
        if site.place[key] != was
    ]
    return next((f"the {what} is {own}, and was {other} at {name}" for what, own, other in differing), None)
