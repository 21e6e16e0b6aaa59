"""A trajectory's track and beam labels, from its sweeps or its rays."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.formats.label_table import label_table
from pipeline_lib.formats.parquet import write_table
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.ray_table import LINK_KEY, read_links, read_ray_table
from pipeline_lib.formats.sweeps import NO_SWEEPS, Sweeps
from pipeline_lib.formats.track_table import Track, track_table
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
    user = user_links(trajectory, read_links(rays_path)) if rays_path else None
    recording = Recording(trajectory, user)
    track, beams = recording.track(), beam_counts(radio)
    table = track_table(track, recording.stations(), trajectory.description, user.rx_sets if user else [])
    sweeps = recording.sweeps(beams)
    if rays_path and user and not sweeps:
        recording.require_positions(track, user)
        oriented = oriented_rays(read_ray_table(rays_path), table)
        labels = label_rays(oriented.rays, radio, oriented.tx_rotation, oriented.rx_rotation)
        labels = labels.append_column("track", pa.array(oriented.track))
    else:
        labels = _sweep_labels(recording, track, sweeps or NO_SWEEPS, beams)
    write_table(table, track_path, "track")
    write_table(labels, labels_path, "labels")
    log.info("%d frames, %d links, %d in outage", len(table), len(labels), labels["tx_beam"].null_count)


def _sweep_labels(recording: Recording, track: Track, sweeps: Sweeps, beams: tuple[int, int]) -> pa.Table:
    """A measured link has no receiver numbers of InSite's, so both are 1."""
    tx_set, tx = np.array([(each.tx_set, each.tx) for each in recording.stations()])[sweeps.station].T
    ones = np.ones_like(sweeps.frame)
    links = pa.table([sweeps.frame, tx_set, tx, ones, ones], names=LINK_KEY)
    labels = label_table(links, sweeps.pairs, sweeps.powers, *beams, "sweep")
    labels = labels.append_column("track", pa.array(track.track[recording.sweep_rows(track, sweeps)]))
    return labels.take(np.lexsort((sweeps.station, sweeps.frame)))
