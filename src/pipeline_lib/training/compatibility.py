"""Whether sites can be trained on together. The planner asks too, so nothing heavy is imported."""

from collections.abc import Mapping

from pipeline_lib.errors import InputError
from pipeline_lib.models.settings import Model


def check_grid(site: str, is_grid: bool, model: Model) -> None:
    if is_grid and model.spans_time:
        remedy = "Set model.window to 1 and model.horizon to 0"
        raise InputError(f"site {site}", "the points of a grid are no time series", remedy)


def check_frame_rates(rates_hz: Mapping[str, float], model: Model) -> None:
    """The window and horizon are counted in frames, so at another rate they would mean another time."""
    examples = {rate_hz: site for site, rate_hz in rates_hz.items()}
    if len(examples) > 1 and model.spans_time:
        rates = ", ".join(f"{site} has {rate_hz:g} Hz" for rate_hz, site in examples.items())
        remedy = "Give all sites the same frame_rate_hz"
        raise InputError("sites", f"the frame rates differ ({rates})", remedy)
