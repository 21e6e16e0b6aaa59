"""From the ray table to the paths that Eq. 2 sums: the strongest of each link, timed from the first."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.ray_table import LINK_KEY, PATH_LIMITS, RayTable
from pipeline_lib.geometry.phasor import phasor
from pipeline_lib.geometry.poses import unit_vector
from pipeline_lib.progress import progress
from pipeline_lib.radio.paths import Paths, to_array_frame
from pipeline_lib.radio.settings import Radio

Rotations = NDArray[np.float64] | None
BATCH_BYTES = 16 << 20
KEPT_BLOCK_BYTES = 30 << 20  # glibc heeds up to 32 MiB
MAX_LATE_POWER = 0.01


class Size(NamedTuple):
    """About how many complex numbers a caller holds at once, which sets the size of a batch."""

    per_link: int
    per_path: int


def path_batches(
    rays: RayTable, radio: Radio, tx_rotation: Rotations, rx_rotation: Rotations, size: Size
) -> Iterator[tuple[NDArray[np.intp], Paths]]:
    """Yield rising row numbers of `rays.links` and their paths. Outages are in no batch.

    A batch's links have equally many paths, so nothing is padded and no link's result depends on another.
    """
    counts = rays.links["paths"].to_numpy().astype(np.intp)
    starts = np.cumsum(counts) - counts
    columns = {name: rays.rays[name].to_numpy() for name in PATH_LIMITS}
    batches = []
    for count in sorted(set(counts.tolist()) - {0}):
        links = np.flatnonzero(counts == count)
        step = max(1, BATCH_BYTES // (16 * (size.per_link + min(count, radio.max_paths) * size.per_path)))
        batches += np.array_split(links, math.ceil(len(links) / step))

    # Once it has freed a block this large, glibc keeps each batch's memory instead of mapping it anew.
    np.empty(KEPT_BLOCK_BYTES, np.uint8)
    for links in progress(batches, "batches of links"):
        rows = starts[links, None] + np.arange(counts[links[0]])
        if rows.shape[1] > radio.max_paths:
            strongest = np.argsort(-columns["power_dbm"][rows], axis=1, kind="stable")[:, : radio.max_paths]
            rows = np.take_along_axis(rows, strongest, axis=1)
        has_phase = ~np.isnan(columns["phase_deg"][rows]).any(axis=1)
        for coherent in (True, False):
            if len(chosen := links[has_phase == coherent]):
                kept = {name: column[rows[has_phase == coherent]] for name, column in columns.items()}
                turns = [None if turn is None else turn[chosen] for turn in (tx_rotation, rx_rotation)]
                paths = _paths(kept, coherent, radio, *turns)
                _check_delays(rays, chosen, paths, radio)
                yield chosen, paths


def link_name(rays: RayTable, link: int) -> str:
    return "link " + ", ".join(f"{name} {rays.links[name][int(link)]}" for name in LINK_KEY)


def _paths(
    kept: dict[str, NDArray], coherent: bool, radio: Radio, tx_rotation: Rotations, rx_rotation: Rotations
) -> Paths:
    turn = phasor(np.deg2rad(kept["phase_deg"])) if coherent else 1 + 0j
    excess_delay_s = kept["delay_s"] - kept["delay_s"].min(axis=1, keepdims=True)
    return Paths(
        gain=np.exp(kept["power_dbm"] * (np.log(10) / 20)) * turn,
        delay_samples=excess_delay_s / radio.sample_period_s if coherent else None,
        departure=to_array_frame(unit_vector(kept["aod_zenith_deg"], kept["aod_azimuth_deg"]), tx_rotation),
        arrival=to_array_frame(unit_vector(kept["aoa_zenith_deg"], kept["aoa_azimuth_deg"]), rx_rotation),
    )


def _check_delays(rays: RayTable, links: NDArray[np.intp], paths: Paths, radio: Radio) -> None:
    """Stop where Eq. 2's N taps would silently lose a part of a link's power that matters."""
    if paths.delay_samples is None or not (late := paths.delay_samples > radio.taps - 1).any():
        return
    power = np.abs(paths.gain) ** 2
    late_share = (power * late).sum(axis=1) / power.sum(axis=1)
    worst = int(late_share.argmax())
    if late_share[worst] > MAX_LATE_POWER:
        raise InputError(
            link_name(rays, links[worst]),
            f"paths with {late_share[worst]:.1%} of its power arrive over "
            f"{(radio.taps - 1) * radio.sample_period_s * 1e9:g} ns after the first, beyond the last tap",
            f"Raise radio.taps from {radio.taps} to {_taps_for_every_path(rays, radio)}",
        )


def _taps_for_every_path(rays: RayTable, radio: Radio) -> int:
    counts, delay_s = rays.links["paths"].to_numpy(), rays.rays["delay_s"].to_numpy()
    starts = (np.cumsum(counts) - counts)[counts > 0]
    spread_s = np.maximum.reduceat(delay_s, starts) - np.minimum.reduceat(delay_s, starts)
    return int(np.ceil(spread_s.max() / radio.sample_period_s)) + 1
