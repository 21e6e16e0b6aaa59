"""A trajectory's track and beam labels, from its sweeps or its rays."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.formats.label_table import label_table
from pipeline_lib.formats.parquet import write_table
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.ray_table import LINK_KEY, read_ray_table
from pipeline_lib.formats.sweeps import NO_SWEEPS, Sweeps
from pipeline_lib.formats.track_table import Track, track_of
from pipeline_lib.labelling import beam_counts, label_rays
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.oriented_rays import oriented_rays
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import user_links

log = logging.getLogger(__name__)


def label_trajectory(
    trajectory: RawTrajectory, rays_path: Path | None, radio: Radio, track_path: Path, labels_path: Path
) -> None:
    """Write the track and the labels. Measured sweeps, where there are any, win over rays."""
    export = read_ray_table(rays_path) if rays_path else None
    recording = Recording(trajectory, user_links(trajectory, export.links) if export else None)
    table, beams = recording.track_table(), beam_counts(radio)
    sweeps = recording.sweeps(beams)
    if export and not sweeps:
        oriented = oriented_rays(export, table)
        labels = label_rays(oriented.rays, radio, oriented.tx_rotation, oriented.rx_rotation)
        labels = labels.append_column("track", pa.array(oriented.track))
    else:
        labels = _sweep_labels(recording, track_of(table), sweeps or NO_SWEEPS, beams)
    write_table(table, track_path, "track")
    write_table(labels, labels_path, "labels")
    log.info("%d frames, %d links, %d in outage", len(table), len(labels), labels["tx_beam"].null_count)


def _sweep_labels(recording: Recording, track: Track, sweeps: Sweeps, beams: tuple[int, int]) -> pa.Table:
    """A measured link has no receiver numbers of InSite's, so both are 1."""
    in_order = np.lexsort((sweeps.station, sweeps.frame))
    kept = in_order[np.isin(sweeps.frame[in_order], track.frame)]
    if unplaced := len(in_order) - len(kept):
        log.warning("left out %d sweeps in frames that have no position", unplaced)
    frame, by_frame = sweeps.frame[kept], np.argsort(track.frame)
    tx_set, tx = np.array([(each.tx_set, each.tx) for each in recording.stations()])[sweeps.station[kept]].T
    links = pa.table([frame, tx_set, tx, np.ones_like(frame), np.ones_like(frame)], names=LINK_KEY)
    labels = label_table(links, sweeps.pairs[kept], sweeps.powers[kept], *beams, "sweep")
    rows = by_frame[np.searchsorted(track.frame, frame, sorter=by_frame)]
    return labels.append_column("track", pa.array(track.track[rows]))
