"""What every benchmark case yields, and how it times."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Comparison:
    """The same work done twice in one run; a case raises instead if the results disagree."""

    case: str
    size: str
    baseline: str
    baseline_s: float
    beamsight_s: float

    @property
    def ratio(self) -> float:
        return self.baseline_s / self.beamsight_s


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest wall time in seconds over `repeats` calls, and the last result."""
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        result = work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s), result
