"""Top-k accuracy: the share of links whose best pair is among the k that were ranked first."""

import numpy as np
from numpy.typing import NDArray

TOP_K = (1, 5, 10)


def top_k(ranked_pairs: NDArray, best_pair: NDArray) -> dict[str, float]:
    """Score a ranking of shape (links, k), likeliest first, against the winners, shape (links,)."""
    hits = ranked_pairs == best_pair[:, None]
    return {"links": len(hits)} | {f"top{k}": float(np.mean(hits[:, :k].any(axis=1))) for k in TOP_K}
