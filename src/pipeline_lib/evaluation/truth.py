"""What really held on each labelled link of a site: every pair's quality, and what blocked the link."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.columns import Columns
from pipeline_lib.evaluation.settings import Evidence
from pipeline_lib.formats.parquet import read_table, table_metadata
from pipeline_lib.formats.ray_table import LINE_OF_SIGHT, read_ray_table
from pipeline_lib.formats.track_table import frame_keys, track_of
from pipeline_lib.labelling import pair_rates
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.oriented_rays import OrientedRays, oriented_rays
from pipeline_lib.training.examples import Rows, dense, flat_snr
from pipeline_lib.training.settings import PreparedTrajectory

NO_EARLIER = np.iinfo(np.intp).min
STATIC_BLOCKAGE = "static blockage"


@dataclass(frozen=True)
class Truth(Columns):
    """A row per row of the label tables, outages included. What a site cannot tell is NaN or False."""

    tx_set: NDArray[np.int64]
    tx: NDArray[np.int64]
    position_m: NDArray[np.float64]
    best: NDArray[np.int32]  # -1 on an outage
    earlier: Rows  # how many rows back the same station's latest label from `horizon` frames before lies
    power: NDArray[np.float32]  # of each pair: as measured, or the flat SNR that gives its rate
    rate: NDArray[np.float32]
    static_rate: NDArray[np.float32]  # in the static scene, at the extrapolated position
    los: NDArray[np.bool_]
    blocked: NDArray[np.bool_]
    dynamic_blocked: NDArray[np.bool_]


def trajectory_truth(files: PreparedTrajectory, evidence: Evidence, radio: Radio, model: Model) -> Truth:
    track, labels = read_table(files.track, "track"), read_table(files.labels, "labels")
    facts = table_metadata(labels)
    shape = len(labels), facts["tx_beams"] * facts["rx_beams"]
    pairs = dense(labels["pairs"], -1, np.int32)
    power, rate, static_rate = (np.full(shape, np.nan, np.float32) for _ in range(3))
    los, blocked, dynamic_blocked = np.zeros((3, len(labels)), bool)

    if facts["method"] == "sweep" or not evidence.rays:
        known = pairs >= 0
        measured = dense(labels["values"], np.nan, np.float32)[known]
        power[known.nonzero()[0], pairs[known]] = np.nan_to_num(measured, nan=1)  # a lone winner has none
    else:
        traced = oriented_rays(read_ray_table(evidence.rays), track)
        rate = _all_rates(traced, radio, shape[1])
        power = flat_snr(rate)
        link = np.repeat(np.arange(len(labels)), traced.rays.links["paths"].to_numpy())
        chains = traced.rays.rays["interactions"].to_numpy(zero_copy_only=False)
        los[link[chains == LINE_OF_SIGHT]] = True
        blocked[link[chains.astype(bool)]] = True  # a cir/doa/dod triple names no interactions
        blocked &= ~los
    if evidence.static_rays and evidence.static_blockage:
        static = oriented_rays(read_ray_table(evidence.static_rays), _with_old_headings(track, model.horizon))
        static_rate[_rows(labels, static.rays.links)] = _all_rates(static, radio, shape[1])
        blockage = read_table(evidence.static_blockage, STATIC_BLOCKAGE)
        dynamic_blocked[_rows(labels, blockage)] = ~blockage["blocked"].to_numpy()
        dynamic_blocked &= blocked

    passage, frame, tx_set, tx = (labels[name].to_numpy() for name in ("track", "frame", "tx_set", "tx"))
    places = track_of(track)
    position_m = places.position_m[places.rows(passage, frame)]
    earlier = _earlier(passage, frame, np.column_stack([tx_set, tx]), model.horizon)
    return Truth(
        tx_set, tx, position_m, pairs[:, 0], earlier, power, rate, static_rate, los, blocked, dynamic_blocked
    )


def _all_rates(traced: OrientedRays, radio: Radio, pairs: int) -> NDArray[np.float32]:
    every = np.broadcast_to(np.arange(pairs), (len(traced.track), pairs))
    return pair_rates(traced.rays, radio, every, traced.tx_rotation, traced.rx_rotation).astype(np.float32)


def _with_old_headings(track: pa.Table, horizon: int) -> pa.Table:
    """A forecast knows only how the user was turned when it was made."""
    old = track["heading_deg"].take(np.maximum(np.arange(len(track)) - horizon, 0))
    return track.set_column(track.schema.get_field_index("heading_deg"), "heading_deg", old)


def _rows(labels: pa.Table, links: pa.Table) -> list[int]:
    def keys(table: pa.Table) -> zip:
        return zip(*(table[name].to_pylist() for name in ("frame", "tx_set", "tx")), strict=True)

    rows = {key: row for row, key in enumerate(keys(labels))}
    return [rows[key] for key in keys(links)]


def _earlier(passage: NDArray, frame: NDArray, station: NDArray, horizon: int) -> Rows:
    series = np.unique(np.column_stack([passage, station]), axis=0, return_inverse=True)[1].ravel()
    keys = frame_keys(series, frame)
    order = np.argsort(keys)
    place = np.searchsorted(keys[order], keys - horizon, side="right") - 1
    found = (place >= 0) & (series[order[place]] == series)
    return np.where(found, np.arange(len(keys)) - order[place], NO_EARLIER)
