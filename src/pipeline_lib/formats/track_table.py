"""Where the user is in each frame of a trajectory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.formats.parquet import with_metadata
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.devices import BaseStation

AXES = ("x_m", "y_m", "z_m")
FRAME_SPAN = 1 << 32  # above any frame number, so that a track and a frame pack into one key


@dataclass(frozen=True)
class Track:
    """A row per frame, sorted by `track` (one pass of the user) and then `frame`."""

    track: NDArray[np.int64]
    frame: NDArray[np.int64]
    position_m: NDArray[np.float64]  # (rows, 3)
    heading_deg: NDArray[np.float64] | None = None  # from +x toward +y

    def rows(self, track: ArrayLike, frame: ArrayLike) -> NDArray[np.intp]:
        """The row of each track and frame, or -1 where there is none."""
        keys, wanted = frame_keys(self.track, self.frame), frame_keys(track, frame)
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[rows] == wanted, rows, -1)


def frame_keys(track: ArrayLike, frame: ArrayLike) -> NDArray[np.int64]:
    """One number per row that sorts by track and then frame."""
    return np.asarray(track, np.int64) * FRAME_SPAN + np.asarray(frame, np.int64)


def track_table(
    track: Track, stations: Sequence[BaseStation], site: SiteDescription, rx_sets: Sequence[int]
) -> pa.Table:
    """Its metadata holds all else that turns the arrays. `rx_sets` are the user's sets in the export."""
    heading = pa.nulls(len(track.frame), pa.float64()) if track.heading_deg is None else track.heading_deg
    axes = dict(zip(AXES, track.position_m.T, strict=True))
    return with_metadata(
        pa.table({"track": track.track, "frame": track.frame, **axes, "heading_deg": heading}),
        stations=[station.model_dump(mode="json") for station in stations],
        rx_sets=rx_sets,
        rx=site.rx,
        grid=site.receivers == "grid",
        frame_rate_hz=site.frame_rate_hz,
        user_orientation_deg=site.user_orientation_deg,
        place=site.place,
        simulated_by=site.simulated_by,
    )


def track_of(table: pa.Table) -> Track:
    position_m = np.column_stack([table[axis].to_numpy() for axis in AXES])
    heading_deg = None if table["heading_deg"].null_count else table["heading_deg"].to_numpy()
    return Track(table["track"].to_numpy(), table["frame"].to_numpy(), position_m, heading_deg)
