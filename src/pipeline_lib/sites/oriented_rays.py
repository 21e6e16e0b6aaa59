"""The user's rays with both arrays turned as a track table says, for labels and channels alike."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.formats.ray_table import LINK_KEY, RayTable
from pipeline_lib.formats.track_table import track_of
from pipeline_lib.geometry.poses import rotation, vehicle_rotation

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
    frame, tx_set, tx, rx_set, rx, paths = (export.links[name].to_numpy() for name in (*LINK_KEY, "paths"))
    rows = track.rows(rx_set if track.track.any() else 0, frame)  # a lone user's track is 0
    to_user = np.isin(rx_set, metadata["rx_sets"]) & (rx == (metadata["rx"] or rx))
    if unplaced := (to_user & (rows < 0)).sum():
        log.warning("left out %d links in frames that have no position", unplaced)
    kept = to_user & (rows >= 0)

    station_deg = np.zeros((len(frame), 3))
    for station in metadata["stations"]:
        station_deg[(tx_set == station["tx_set"]) & (tx == station["tx"])] = station["orientation_deg"]
    heading_deg = np.zeros(len(track.frame)) if track.heading_deg is None else track.heading_deg
    rx_rotation = vehicle_rotation(metadata["user_orientation_deg"], heading_deg[rows[kept]])

    if not kept.all():
        export = RayTable(export.rays.filter(np.repeat(kept, paths)), export.links.filter(kept))
    return OrientedRays(export, track.track[rows[kept]], rotation(station_deg[kept]), rx_rotation)
