"""Short wording for faults that repeat over many frames."""

from collections.abc import Iterable, Sequence

import numpy as np

MAX_SPANS = 6


def spans(frames: Iterable[int]) -> str:
    """Such as `frame 3` or `frames 3, 12-40`."""
    numbers = np.unique(np.fromiter(frames, np.int64))
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    return ranges(np.append(numbers[0], numbers[breaks + 1]), np.append(numbers[breaks], numbers[-1]))


def ranges(firsts: np.ndarray, lasts: np.ndarray) -> str:
    """The same, from the first and last frame of each run."""
    shown = zip(firsts[:MAX_SPANS], lasts[:MAX_SPANS], strict=True)
    text = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in shown)
    count = (lasts - firsts + 1).sum()
    rest = f", ... ({count} in all)" if len(firsts) > MAX_SPANS else ""
    return f"{'frame' if count == 1 else 'frames'} {text}{rest}"


def point(position_m: Iterable[float]) -> str:
    return "(" + ", ".join(f"{value:.3f}" for value in position_m) + ")"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str]) -> str:
    """Such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
