"""What every InSite reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Listing:
    """Links in order of source and receiver, and their paths in the same order. NaN is unknown."""

    source: np.ndarray  # (links,) which of the export's sources
    rx: np.ndarray  # (links,)
    paths: np.ndarray  # (links,) how many
    tx_m: np.ndarray  # (links, 3)
    rx_m: np.ndarray  # (links, 3)
    values: dict[str, np.ndarray]  # (paths,) each, by the ray table's column names
    interactions: pa.Array | None = None

    def per_path(self, per_link: np.ndarray) -> np.ndarray:
        return per_link.repeat(self.paths)

    def find_links(self, other: "Listing") -> tuple[np.ndarray, np.ndarray]:
        """Which of these links `other` has, and where in `other` those are."""
        wanted, known = ((listing.source << 32) + listing.rx for listing in (self, other))
        places = np.searchsorted(known, wanted)
        found = np.append(known, -1)[places] == wanted
        return found, places[found]


def unknown_points(count: int) -> np.ndarray:
    return np.full((count, 3), np.nan)


def lengths(starts: np.ndarray, end: int) -> np.ndarray:
    """The sizes of consecutive groups."""
    return np.concatenate([starts[1:], [end]])[: len(starts)] - starts


def ranks(counts: np.ndarray) -> np.ndarray:
    """Each item's place within its group.

    >>> ranks(np.array([2, 0, 3]))
    array([0, 1, 0, 1, 2])
    """
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def joined(listings: Iterable[Listing]) -> Listing:
    """One listing, without interactions, from at least one."""
    parts = list(listings)
    per_link = zip(*((part.source, part.rx, part.paths, part.tx_m, part.rx_m) for part in parts), strict=True)
    source, rx, paths, tx_m, rx_m = map(np.concatenate, per_link)
    values = {name: np.concatenate([part.values[name] for part in parts]) for name in parts[0].values}
    return Listing(source, rx, paths, tx_m, rx_m, values)
