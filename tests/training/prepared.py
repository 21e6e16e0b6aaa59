"""Small prepared sites in which the best pair is a known function of the user's position."""

import json

import numpy as np
import pyarrow as pa

from pipeline_lib.formats.frame_stack import write_frame_stack
from pipeline_lib.formats.label_table import label_table
from pipeline_lib.formats.parquet import write_table
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.formats.track_table import Track, track_table
from pipeline_lib.formats.voxel_file import save_voxels
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.settings import PreparedSite, PreparedTrajectory

RADIO = Radio(base_station={"shape": (4, 1)}, user={"shape": (2, 1)})
PAIRS = 8
ROUTE_M = 20.0
MODEL = Model(name="paper", window=3, horizon=2, mask_px=(24, 16), lstm_width=32)


def best_pair(x_m, station, shift=0):
    return (np.asarray(x_m // 5, int) + station + shift) % PAIRS


def prepared_site(folder, name, trajectories=3, frames=30, stations=2, sensing=False, shift=0, **changes):
    """Every trajectory drives along x. `shift` renumbers the beams, as at a site that is turned."""
    generator = np.random.default_rng(list(name.encode()))
    folder = folder / name
    parts = []
    for index in range(trajectories):
        numbers = np.arange(frames) if isinstance(frames, int) else np.array(frames)
        x_m = ROUTE_M * numbers / (numbers.max() + 1)
        position_m = np.column_stack([x_m, generator.normal(5, 0.1, len(x_m)), np.ones_like(x_m)])
        track = Track(np.zeros_like(numbers), numbers, position_m)
        part = write_trajectory(folder, str(index), track, stations, shift, **changes)
        parts.append(with_masks(part, numbers, generator) if sensing else part)
    voxels = folder / "voxels.npz" if sensing else None
    if voxels:
        volume = generator.normal(generator.normal(), 0.3, (24, 16, 8, 3)).astype(np.float32)
        save_voxels(voxels, volume, [[0, 0, 0], [20, 10, 5]])
    return PreparedSite(name=name, trajectories=parts, voxels=voxels)


def prepared_grid(folder, name, stations=3):
    """Points 2 m apart. Each station reaches only its own third of them."""
    x_m, y_m = (axis.ravel() for axis in np.meshgrid(np.arange(0, 240, 2.0), np.arange(0, 80, 2.0)))
    track = Track(np.arange(len(x_m)), np.zeros(len(x_m), int), np.column_stack([x_m, y_m, 0 * x_m]))
    part = write_trajectory(
        folder / name, "main", track, stations, 0, lambda x_m, station: x_m // 80 != station, receivers="grid"
    )
    return PreparedSite(name=name, trajectories=[part])


def write_trajectory(folder, name, track, stations, shift, outage=lambda x_m, _: x_m < 0, **description):
    along_m = 10 + 4 * (np.arange(stations) - (stations - 1) / 2)
    devices = [BaseStation(name=f"bs{i}", tx_set=i + 1, position_m=(x, 0, 8)) for i, x in enumerate(along_m)]
    row, station = np.divmod(np.arange(len(track.frame) * stations), stations)
    x_m, ones = track.position_m[row, 0], np.ones_like(row)
    pairs = np.where(outage(x_m, station), -1, best_pair(x_m, station, shift))[:, None]
    links = pa.table(
        {"frame": track.frame[row], "tx_set": station + 1, "tx": ones, "rx_set": ones, "rx": ones}
    )
    labels = label_table(links, pairs, np.ones(pairs.shape), 4, 2, "coherent")
    part = PreparedTrajectory(name=name, track=folder / f"{name}.track", labels=folder / f"{name}.labels")
    write_table(track_table(track, devices, SiteDescription(**description), [1]), part.track, "track")
    write_table(labels.append_column("track", pa.array(track.track[row])), part.labels, "labels")
    return part


def with_masks(part, frames, generator):
    masks, scores = part.track.with_suffix(".frames"), part.track.with_suffix(".json")
    write_frame_stack(masks, ((frame, generator.random((32, 48)) < generator.random()) for frame in frames))
    scores.write_text(json.dumps({"scored_frames": 0}))
    return part.model_copy(update={"masks": masks, "segmentation_scores": scores})
