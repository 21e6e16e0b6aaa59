"""Progress lines that read well in a log shared by parallel jobs."""

import logging
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

Item = TypeVar("Item")
REPORT_INTERVAL_S = 10.0

log = logging.getLogger(__name__)


def progress(items: Collection[Item], unit: str) -> Iterator[Item]:
    """Yield `items`, logging the count and the time left now and then."""
    start_s = reported_s = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now_s = time.monotonic()
        if now_s - reported_s >= REPORT_INTERVAL_S:
            reported_s = now_s
            left_s = (now_s - start_s) / done * (len(items) - done)
            log.info("%d of %d %s, about %.0f s left", done, len(items), unit, left_s)
