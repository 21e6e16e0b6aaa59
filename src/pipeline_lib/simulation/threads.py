"""How many threads the ray casters may use: they do not read OMP_NUM_THREADS themselves."""

import os


def thread_count() -> int:
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(allowed), 1) if allowed.isdecimal() else os.cpu_count() or 1
