"""The user's rays with both arrays turned as a track table says, for labels and channels alike."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.formats.ray_table import RayTable
from pipeline_lib.formats.track_table import track_of
from pipeline_lib.geometry.poses import rotation

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OrientedRays:
    """Each link has a track and two rotations, of shape (links, 3, 3)."""

    rays: RayTable
    track: NDArray[np.int64]
    tx_rotation: NDArray[np.float64]
    rx_rotation: NDArray[np.float64]


def oriented_rays(export: RayTable, track_table: pa.Table) -> OrientedRays:
    track, metadata = track_of(track_table), table_metadata(track_table)
    frame, tx_set, tx, rx_set, paths = (
        export.links[name].to_numpy() for name in ("frame", "tx_set", "tx", "rx_set", "paths")
    )
    rows = track.rows(rx_set if track.track.any() else 0, frame)  # a lone user's track is 0
    to_user = np.isin(rx_set, metadata["rx_sets"])
    if unplaced := (to_user & (rows < 0)).sum():
        log.warning("Left out %d links whose receiver has no position. InSite's pl files give it.", unplaced)
    kept = to_user & (rows >= 0)

    station_deg = np.zeros((len(frame), 3))
    for station in metadata["stations"]:
        station_deg[(tx_set == station["tx_set"]) & (tx == station["tx"])] = station["orientation_deg"]
    user_deg = np.tile(metadata["user_orientation_deg"], (kept.sum(), 1))
    if track.heading_deg is not None:
        user_deg[:, 0] += track.heading_deg[rows[kept]]

    if not kept.all():
        export = RayTable(export.rays.filter(np.repeat(kept, paths)), export.links.filter(kept))
    return OrientedRays(export, track.track[rows[kept]], rotation(station_deg[kept]), rotation(user_deg))
