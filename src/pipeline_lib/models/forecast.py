"""Where the user will be and which way it will face, from its latest positions and headings."""

from dataclasses import dataclass

import numpy as np

from pipeline_lib.geometry.boxes import Floats


@dataclass(frozen=True)
class Forecast:
    position_m: Floats  # (windows, 3)
    doubt_m: Floats  # its standard deviation along x or y
    step_m: Floats  # per frame, (windows, 3)
    heading_deg: Floats
    heading_spread_deg: Floats  # a standard deviation


def forecast(position_m: Floats, heading_deg: Floats, horizon: int) -> Forecast:
    """From windows of positions (windows, frames, 3) and headings (windows, frames), oldest first.

    The positions are fitted by a steady speed at a steady angle to the heading, which follows turns and
    evens out noise. Without headings that is a straight line. The heading wanders as it did in the window.
    """
    facing = np.exp(1j * np.deg2rad(heading_deg))
    travel = facing.cumsum(axis=1)
    travel -= travel.mean(axis=1, keepdims=True)
    ground_m = position_m[..., 0] + 1j * position_m[..., 1]
    middle_m = ground_m.mean(axis=1)
    speed_m = np.vecdot(travel, ground_m - middle_m[:, None]) / np.vecdot(travel, travel).real.clip(min=1e-9)
    step_m = speed_m * facing[:, -1]
    miss_m = ground_m - middle_m[:, None] - speed_m[:, None] * travel
    miss_m2 = np.vecdot(miss_m, miss_m).real
    # Misses that last from frame to frame are real changes of speed, and not noise.
    lasting = (2 * np.vecdot(miss_m[:, 1:], miss_m[:, :-1]).real / miss_m2.clip(min=1e-12)).clip(0, 1)
    ahead_m = ground_m[:, -1] - (1 - lasting) * miss_m[:, -1] + horizon * step_m
    turns_rad = np.angle(facing[:, 1:] / facing[:, :-1])
    spread_rad = np.sqrt(horizon * (turns_rad**2).sum(axis=1) / max(turns_rad.shape[1], 1))
    wander_m = horizon * np.abs(step_m) * spread_rad / np.sqrt(3)
    return Forecast(
        position_m=np.column_stack([ahead_m.real, ahead_m.imag, position_m[..., 2].mean(axis=1)]),
        doubt_m=np.sqrt((wander_m**2 + miss_m2 / miss_m.shape[1]) / 2),
        step_m=np.column_stack([step_m.real, step_m.imag, np.zeros(len(step_m))]),
        heading_deg=heading_deg[:, -1],
        heading_spread_deg=np.rad2deg(spread_rad),
    )
