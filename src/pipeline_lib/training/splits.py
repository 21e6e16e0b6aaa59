"""Which windows train, validate and test. Neighbouring frames are near copies, so `random` leaks."""

import numpy as np
from scipy.spatial import KDTree

from pipeline_lib.errors import InputError
from pipeline_lib.training.examples import Examples, Rows, spread
from pipeline_lib.training.settings import Finetuning, Split

TILE_DRAWS = 64
MOST_VALIDATING = 0.5  # of the sources' windows
VALIDATION_STRETCHES = 5
FEWEST_LABELLED_FRAMES = 4


def split_sources(examples: Examples, split: Split, seed: int) -> tuple[Rows, Rows]:
    """Training and validation windows: whole passes are held out, and tiles of each grid."""
    if split.method == "random":
        validation, training = _split_at_random(examples.windows, split.validation_share, seed)
        return training, validation
    site = examples.frames.site[examples.windows]
    grids = [index for index, source in enumerate(examples.sites) if source.facts["grid"]]
    parts = [
        _split_tiles(examples, examples.windows[site == i], split.validation_share, split, seed)
        for i in grids
    ]
    if len(series := examples.windows[~np.isin(site, grids)]):
        ordered = _last_passes_first(examples, series, seed)
        parts.append(_split_series(examples, ordered, split.validation_share, MOST_VALIDATING))
    validation, training = (np.sort(np.concatenate(side)) for side in zip(*parts, strict=True))
    if len(training) < 2 or len(validation) == 0:
        raise _too_small(examples)
    return training, validation


def split_target(
    examples: Examples, finetune: Finetuning, split: Split, seed: int
) -> tuple[Rows, Rows, Rows]:
    """Training, validation and test windows. The test windows are the same at every label fraction.

    Labels are collected as a site would: at evenly spaced frames of its first passes.
    """
    is_grid = examples.sites[0].facts["grid"]
    if split.method == "random":
        pool, test = _split_at_random(examples.windows, finetune.tuning_share, seed)
    elif is_grid:
        pool, test = _split_tiles(examples, examples.windows, finetune.tuning_share, split, seed)
    else:
        pool, test = _split_series(examples, examples.windows, finetune.tuning_share)
    if len(test) == 0:
        raise _too_small(examples)
    if finetune.label_fraction == 0:
        return pool[:0], pool[:0], test

    count = min(round(finetune.label_fraction * len(examples.windows)), len(pool))
    if count < FEWEST_LABELLED_FRAMES:
        raise InputError(
            f"site {examples.sites[0].files.name}",
            f"a label fraction of {finetune.label_fraction:g} gives {count} of its {len(examples.windows)} "
            f"labelled windows, and {FEWEST_LABELLED_FRAMES} are needed",
            "Raise that value, or make it 0, in finetune.label_fraction or in evaluation's label_fractions",
        )
    at_random = np.random.default_rng([seed, 1]).choice(pool, count, replace=False)
    labelled = spread(pool, count) if split.labels == "even" else np.sort(at_random)
    if split.method == "random":
        validation, training = _split_at_random(labelled, split.validation_share, seed)
    elif is_grid:
        validation, training = _split_tiles(examples, labelled, split.validation_share, split, seed)
    else:
        validation, training = _split_labelled(examples, labelled, split.validation_share)
    if len(training) < 2 or len(validation) == 0:
        raise _too_small(examples)
    return training, validation, test


def tile_numbers(position_m: np.ndarray, split: Split) -> Rows:
    return np.unique(position_m[:, :2] // split.tile_m, axis=0, return_inverse=True)[1].ravel()


def _split_at_random(windows: Rows, share: float, seed: int) -> tuple[Rows, Rows]:
    return _leading(np.random.default_rng(seed).permutation(windows), share)


def _leading(windows: Rows, share: float) -> tuple[Rows, Rows]:
    chosen, rest = np.split(windows, [max(1, round(share * len(windows)))])
    return np.sort(chosen), np.sort(rest)


def _last_passes_first(examples: Examples, windows: Rows, seed: int) -> Rows:
    """Order windows so that sites give up their last passes in turn, and their only one last of all."""
    site, passage = examples.frames.site[windows], examples.frames.passage[windows]
    first, last = np.full(site.max() + 1, passage.max()), np.zeros(site.max() + 1, int)
    np.minimum.at(first, site, passage)
    np.maximum.at(last, site, passage)
    turn = np.random.default_rng(seed).permutation(len(first))
    return windows[np.lexsort((-windows, turn[site], last[site] - passage, passage == first[site]))]


def _split_series(examples: Examples, windows: Rows, share: float, most: float = 1) -> tuple[Rows, Rows]:
    """The leading passes whose size is nearest to `share`, and the rest.

    The first pass is cut in time if it is the only one, or holds more than `most` of the windows.
    """
    wanted, frames = share * len(windows), examples.frames
    cuts = np.flatnonzero(np.diff(frames.passage[windows])) + 1
    if len(cuts) and cuts[0] <= most * len(windows):
        cut = cuts[np.abs(cuts - wanted).argmin()]
        return windows[:cut], windows[cut:]
    chosen, rest = np.split(windows, [max(1, round(wanted))])
    near = (
        np.abs(frames.number[rest] - frames.number[chosen[-1]])
        < examples.model.window + examples.model.horizon
    )
    return chosen, rest[~near | (frames.passage[rest] != frames.passage[chosen[-1]])]


def _split_labelled(examples: Examples, windows: Rows, share: float) -> tuple[Rows, Rows]:
    """The last `share` of the windows, and the rest.

    A lone pass gives a few stretches instead, or the end of its route would never be trained on.
    """
    order = np.arange(len(windows))[::-1]
    if np.ptp(examples.frames.passage[windows]) == 0:
        phase = (order + 0.5) / len(windows) * VALIDATION_STRETCHES % 1
        order = np.argsort(np.abs(phase - 0.5), kind="stable")
    return _leading(windows[order], share)


def _split_tiles(
    examples: Examples, windows: Rows, share: float, split: Split, seed: int
) -> tuple[Rows, Rows]:
    """Tiles that hold about `share` of the points, and the points more than the buffer away from them.

    Of a few seeded draws, the one is kept that best gives every base station links on both sides.
    """
    ground_m = examples.frames.position_m[windows, :2]
    tile = tile_numbers(ground_m, split)
    sizes = np.bincount(tile)
    links = examples.links_of(windows)
    point = np.searchsorted(windows, links.window)
    stations, station, station_links = np.unique(links.station, return_inverse=True, return_counts=True)

    def scarcest_share(side: np.ndarray) -> float:
        return float(np.min(np.bincount(station, side[point], len(stations)) / station_links))

    def draw(order: np.ndarray) -> np.ndarray:
        return np.isin(tile, order[: 1 + np.abs(sizes[order].cumsum() - share * len(windows)).argmin()])

    generator = np.random.default_rng(seed)
    chosen = max(
        (draw(generator.permutation(len(sizes))) for _ in range(TILE_DRAWS)),
        key=lambda side: min(scarcest_share(side) / share, scarcest_share(~side) / (1 - share)),
    )
    distance_m = KDTree(ground_m[chosen]).query(ground_m)[0]
    return windows[chosen], windows[distance_m > split.buffer_m]


def _too_small(examples: Examples) -> InputError:
    return InputError(
        "site " + ", ".join(site.files.name for site in examples.sites),
        "there are too few labelled frames to hold some out",
        "Bring more frames, or lower model.window and model.horizon (for a grid, split.tile_m and buffer_m)",
    )
