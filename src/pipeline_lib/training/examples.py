"""Prepared sites as windows of frames, each with the labelled links `horizon` frames after its end.

Frames of all sites are the rows of one table, and a window is known by the row of its last frame.
Only positions and the leading pairs are held in memory; masks stay on disk.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.columns import Columns
from pipeline_lib.errors import InputError
from pipeline_lib.formats.label_table import shared_method, used_methods
from pipeline_lib.formats.parquet import read_table, table_metadata
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.models.settings import Model
from pipeline_lib.training.compatibility import check_grid
from pipeline_lib.training.flaws import declared_track
from pipeline_lib.training.settings import PreparedSite

Rows = NDArray[np.intp]
EVALUATION_WINDOWS = 256


@dataclass(frozen=True)
class Frames(Columns):
    site: Rows
    trajectory: Rows  # within its site
    passage: Rows  # one pass of the user, numbered across sites; a trajectory folder may hold several
    number: NDArray[np.int64]
    position_m: NDArray[np.float64]
    heading_deg: NDArray[np.float64]


@dataclass(frozen=True)
class Links(Columns):
    window: Rows
    station: Rows  # within its site
    pairs: NDArray[np.int32]  # those whose quality is known, best first, padded with -1
    power: NDArray[np.float32]  # as measured, or the flat SNR that gives the rate; NaN if unknown
    label_frame: NDArray[np.int64]
    label_row: Rows  # in its site's label tables, one after another


@dataclass(frozen=True)
class Site:
    files: PreparedSite
    stations: tuple[BaseStation, ...]
    facts: dict[str, Any]  # its tracks' and labels' metadata; the method is sweep if any label is measured
    outages: int


def station_positions_m(stations: Sequence[BaseStation]) -> NDArray[np.float64]:
    return np.array([station.position_m or (np.nan,) * 3 for station in stations])


class Examples:
    def __init__(self, sites: Sequence[PreparedSite], model: Model) -> None:
        self.model = model
        self.sites: list[Site] = []
        frames: list[Frames] = []
        links: list[Links] = []
        first_row = first_passage = 0
        for site in sites:
            stations: dict[tuple[int, int], BaseStation] = {}
            methods: set[str] = set()
            outages, first_label, first_part = 0, 0, len(links)
            for index, trajectory in enumerate(site.trajectories):
                track = declared_track(trajectory.track, trajectory.flaws)
                labels = read_table(trajectory.labels, "labels")
                facts = table_metadata(track) | table_metadata(labels)
                methods |= used_methods(labels)
                stations |= {(s["tx_set"], s["tx"]): BaseStation(**s) for s in facts["stations"]}
                frames.append(_frames(track, len(self.sites), index, first_passage))
                links.append(_links(track, labels, list(stations), model, first_row, first_label))
                outages, first_label = outages + labels["tx_beam"].null_count, first_label + len(labels)
                first_row, first_passage = first_row + len(track), frames[-1].passage[-1] + 1
            facts |= {"method": "sweep" if "sweep" in methods else shared_method(methods)}
            self.sites.append(Site(site, tuple(stations.values()), facts, outages))
            _check_usable(self.sites[-1], model, sum(map(len, links[first_part:])))
        self.frames = Frames.joined(frames)
        begins = (np.diff(self.frames.passage, prepend=-1) != 0) | (
            np.diff(self.frames.number, prepend=0) != 1
        )
        self._run_start = np.maximum.accumulate(np.arange(len(begins)) * begins)
        width = max(part.pairs.shape[1] for part in links)
        unsorted = Links.joined([_padded(part, width) for part in links])
        self.links = unsorted[np.argsort(unsorted.window, kind="stable")]
        self.windows: Rows = np.unique(self.links.window)

    def frames_of(self, windows: Rows) -> Rows:
        """Rows of shape (windows, frames), oldest first. A short window repeats its first frame."""
        return np.maximum(
            windows[:, None] + np.arange(1 - self.model.window, 1), self._run_start[windows, None]
        )

    def links_of(self, windows: Rows) -> Links:
        first, last = (np.searchsorted(self.links.window, windows, side) for side in ("left", "right"))
        counts = last - first
        return self.links[np.repeat(last - counts.cumsum(), counts) + np.arange(counts.sum())]


def batches(windows: Rows, size: int) -> list[Rows]:
    """Nearly equal parts, since BatchNorm cannot train on a remainder of one."""
    return np.array_split(windows, math.ceil(len(windows) / size))


def spread(rows: Rows, most: int) -> Rows:
    """At most so many, evenly spaced."""
    count = min(most, len(rows))
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


def _frames(track: pa.Table, site: int, trajectory: int, first_passage: int) -> Frames:
    return Frames(
        site=np.full(len(track), site),
        trajectory=np.full(len(track), trajectory),
        passage=first_passage + np.unique(track["track"].to_numpy(), return_inverse=True)[1],
        number=track["frame"].to_numpy().astype(np.int64),
        position_m=np.column_stack([track[axis].to_numpy() for axis in ("x_m", "y_m", "z_m")]),
        heading_deg=np.nan_to_num(track["heading_deg"].to_numpy()),
    )


def _links(
    track: pa.Table,
    labels: pa.Table,
    stations: list[tuple[int, int]],
    model: Model,
    first_row: int,
    first_label: int,
) -> Links:
    """The links that have a best pair and a whole window of frames, `horizon` frames earlier."""
    keys = list(zip(track["track"].to_pylist(), track["frame"].to_pylist(), strict=True))
    span = 0 if model.short_windows else model.window - 1
    ends = {
        (passage, frame + model.horizon): row
        for row, (passage, frame) in enumerate(keys)
        if row >= span and keys[row - span] == (passage, frame - span)
    }
    served = np.flatnonzero(labels["tx_beam"].is_valid())
    labels = labels.take(served)
    key = {name: labels[name].to_pylist() for name in ("track", "frame", "tx_set", "tx")}
    window = np.array([ends.get(end, -1) for end in zip(key["track"], key["frame"], strict=True)], np.intp)
    power, traced = dense(labels["values"], np.nan, np.float32), labels["rate"].is_valid().to_numpy()
    power[traced] = flat_snr(power[traced])
    return Links(
        window=first_row + window,
        station=np.array([stations.index(tx) for tx in zip(key["tx_set"], key["tx"], strict=True)], np.intp),
        pairs=dense(labels["pairs"], -1, np.int32),
        power=power,
        label_frame=np.array(key["frame"], np.int64),
        label_row=first_label + served,
    )[window >= 0]


def flat_snr(rate: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.expm1(rate * np.log(np.float32(2)))


def dense(lists: pa.ChunkedArray, padding: float, dtype: type) -> NDArray:
    joined = lists.combine_chunks()
    lengths = joined.value_lengths().to_numpy()
    padded: NDArray = np.full((len(lengths), lengths.max(initial=1)), padding, dtype)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = joined.flatten().to_numpy(zero_copy_only=False)
    return padded


def _padded(links: Links, width: int) -> Links:
    padding = ((0, 0), (0, width - links.pairs.shape[1]))
    pairs = np.pad(links.pairs, padding, constant_values=-1)
    return replace(links, pairs=pairs, power=np.pad(links.power, padding, constant_values=np.nan))


def _check_usable(site: Site, model: Model, links: int) -> None:
    check_grid(site.files.name, site.facts["grid"], model)
    if links == 0:
        raise InputError(
            f"site {site.files.name}",
            f"no labelled link comes {model.horizon} frames after {model.window} consecutive frames",
            "Bring longer trajectories with rays or sweeps, or lower model.window and model.horizon",
        )
