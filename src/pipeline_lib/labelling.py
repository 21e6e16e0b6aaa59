"""Beam labels, rates and channels for the links of a ray table.

Rotations have the shape (links, 3, 3) and come from `geometry.poses.rotation`; None leaves an array in the
site's x-y plane. Pair = tx_beam x rx_beams + rx_beam, and -1 stands for no pair.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import prod
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.channel_file import write_channel_file
from pipeline_lib.formats.codebook_file import read_codebook
from pipeline_lib.formats.label_table import label_table
from pipeline_lib.formats.ray_table import RayTable
from pipeline_lib.path_batches import Rotations, Size, link_name, path_batches
from pipeline_lib.radio.channel import channel_matrices
from pipeline_lib.radio.codebook import Codebook, custom_codebook, dft_codebook, sector_codebook
from pipeline_lib.radio.paths import Paths, to_array_frame
from pipeline_lib.radio.search import BeamSweep, lone_path_pairs
from pipeline_lib.radio.settings import Array, Radio

MAX_PAIRS = 1 << 18
MAX_THREADS = 4  # each holds the interpreter's lock between NumPy calls


def load_codebook(array: Array) -> Codebook:
    if sector := array.sector:
        return sector_codebook(array.shape, sector.first_deg, sector.last_deg, sector.beams)
    if array.codebook_file is None:
        return dft_codebook(array.shape, array.oversampling)
    weights = read_codebook(array.codebook_file, array.elements)
    return custom_codebook(array.shape, weights.conj() if array.hardware_weights else weights)


def beam_counts(radio: Radio) -> tuple[int, int]:
    """The base station's and the user's numbers of beams."""
    tx, rx = load_codebooks(radio)
    return tx.beams, rx.beams


def label_rays(
    rays: RayTable, radio: Radio, tx_rotation: Rotations = None, rx_rotation: Rotations = None
) -> pa.Table:
    """The label table: each link's leading pairs by Eq. 5, in the order of `rays.links`."""
    tx, rx = load_codebooks(radio)
    count = min(radio.leading_pairs, tx.beams * rx.beams)
    pairs = np.full((len(rays.links), count), -1)
    rates = np.full(pairs.shape, np.nan)
    phase_free = np.zeros(len(pairs), bool)

    def label(links: NDArray[np.intp], paths: Paths) -> None:
        pairs[links], rates[links] = BeamSweep(paths, tx, rx, radio).leading(count)
        phase_free[links] = paths.delay_samples is None

    _in_threads(label, path_batches(rays, radio, tx_rotation, rx_rotation, _sweep_size(tx, rx, radio)))
    return label_table(
        rays.links, pairs, rates, tx.beams, rx.beams, np.where(phase_free, "power_sum", "coherent")
    )


def pair_rates(
    rays: RayTable,
    radio: Radio,
    pairs: NDArray[np.integer],
    tx_rotation: Rotations = None,
    rx_rotation: Rotations = None,
) -> NDArray[np.float64]:
    """The rates in bit/s/Hz of any `pairs` (links, count); NaN on an outage and for the pair -1."""
    tx, rx = load_codebooks(radio)
    rates = np.full(pairs.shape, np.nan)
    for links, paths in path_batches(rays, radio, tx_rotation, rx_rotation, _sweep_size(tx, rx, radio)):
        rates[links] = BeamSweep(paths, tx, rx, radio).rates(np.maximum(pairs[links], 0))
    return np.where(pairs < 0, np.nan, rates)


def direct_pairs(
    tx_position_m: NDArray[np.float64],
    rx_position_m: NDArray[np.float64],
    radio: Radio,
    tx_rotation: Rotations = None,
    rx_rotation: Rotations = None,
    count: int = 1,
) -> NDArray[np.intp]:
    """The best pairs (links, count) if the direct path were the only one, for positions (links, 3).

    Rows are -1 where a position is NaN or the two coincide, and so are columns beyond the number of pairs.
    """
    offset_m = np.asarray(rx_position_m, float) - np.asarray(tx_position_m, float)
    return pointing_pairs(offset_m, -offset_m, radio, tx_rotation, rx_rotation, count)


def pointing_pairs(
    from_tx: NDArray[np.floating],
    from_rx: NDArray[np.floating],
    radio: Radio,
    tx_rotation: Rotations = None,
    rx_rotation: Rotations = None,
    count: int = 1,
) -> NDArray[np.intp]:
    """As `direct_pairs`, for a lone path that each end sees along a site vector (links, 3) of any length."""
    tx, rx = load_codebooks(radio)
    ways = np.array([from_tx, from_rx], float)[:, :, None]
    lengths = np.linalg.norm(ways, axis=3, keepdims=True)
    known = (lengths > 0).all(axis=(0, 2, 3))
    ways = np.divide(ways, lengths, out=np.zeros_like(ways), where=lengths > 0)
    departure, arrival = to_array_frame(ways[0], tx_rotation), to_array_frame(ways[1], rx_rotation)
    pairs = np.full((len(known), count), -1)
    step = max(1, MAX_PAIRS // (tx.beams * rx.beams))
    rows = np.flatnonzero(known)
    for start in range(0, len(rows), step):
        links = rows[start : start + step]
        ranked = lone_path_pairs(departure[links], arrival[links], tx, rx)[:, :count]
        pairs[links, : ranked.shape[1]] = ranked
    return pairs


def write_channels(
    path: Path,
    rays: RayTable,
    radio: Radio,
    tx_rotation: Rotations = None,
    rx_rotation: Rotations = None,
    subcarriers: Sequence[int] | None = None,
) -> None:
    """Write Eq. 2's H[link, subcarrier, Nr, Nt] on the given subcarriers, by default all."""
    kept = np.arange(radio.subcarriers) if subcarriers is None else np.array(subcarriers, int)
    if not len(kept) or kept.min() < 0 or kept.max() >= radio.subcarriers:
        raise InputError(
            path,
            f"the subcarriers to keep must be one or more of 0 to {radio.subcarriers - 1}",
            "Choose others, or raise radio.subcarriers",
        )
    shape = radio.user.elements, radio.base_station.elements

    def batches() -> Iterator[tuple[NDArray[np.intp], NDArray[np.complex128]]]:
        size = Size(len(kept) * prod(shape), radio.taps + radio.subcarriers + len(kept) * shape[0] + shape[1])
        for links, paths in path_batches(rays, radio, tx_rotation, rx_rotation, size):
            if paths.delay_samples is None:
                raise InputError(
                    link_name(rays, links[0]),
                    "its paths have no phase, without which there is no channel matrix",
                    "Put InSite's cir files or database beside the paths files",
                )
            yield links, channel_matrices(paths, radio, kept)

    write_channel_file(path, rays.links, kept, shape, batches(), radio.model_dump_json())


def _in_threads(work: Callable[..., None], batches: Iterable[tuple]) -> None:
    """Takes a batch only when a thread will soon be free. Arrow's count heeds OMP_NUM_THREADS."""
    threads = min(pa.cpu_count(), MAX_THREADS)
    pending: deque[Future] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            pending.append(pool.submit(work, *batch))
            if len(pending) > 2 * threads:
                pending.popleft().result()
        for future in pending:
            future.result()


def load_codebooks(radio: Radio) -> tuple[Codebook, Codebook]:
    tx, rx = load_codebook(radio.base_station), load_codebook(radio.user)
    if tx.beams * rx.beams > MAX_PAIRS:
        raise InputError(
            "radio",
            f"{tx.beams} x {rx.beams} beams make more than the limit of {MAX_PAIRS} pairs",
            "Use smaller codebooks",
        )
    return tx, rx


def _sweep_size(tx: Codebook, rx: Codebook, radio: Radio) -> Size:
    responses = sum(sum(factor.shape) for book in (tx, rx) for factor in book.factors)
    halves = max(tx.beams, rx.beams)
    return Size(tx.beams * rx.beams, (min(radio.taps, radio.subcarriers) + responses + halves) // 2)
