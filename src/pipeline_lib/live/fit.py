"""Whether a site suits a checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipeline_lib.errors import InputError
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.models.settings import Model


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


def difference_from_target(stations: Sequence[BaseStation], checkpoint: dict[str, Any]) -> str | None:
    """How these base stations differ from those that the checkpoint was tuned for, if it was tuned."""
    if "finetuning" not in checkpoint:
        return None
    ((name, target),) = checkpoint["target"].items()
    tuned = [BaseStation(**station) for station in target["base_stations"]]
    if len(tuned) != len(stations):
        return (
            f"it has {len(stations)} base stations, and the checkpoint was tuned for {len(tuned)}, at {name}"
        )
    for own, other in zip(stations, tuned, strict=True):
        for key in ("position_m", "orientation_deg"):
            if getattr(own, key) != getattr(other, key):
                return (
                    f"{own.name} has the {key} {list(getattr(own, key))}, and the checkpoint was tuned for "
                    f"{list(getattr(other, key))}, at {name}"
                )
    return None
