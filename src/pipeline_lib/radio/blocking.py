"""Loops over blocks that fit the processor's cache, where NumPy is several times faster."""

BLOCK_BYTES = 1 << 20


def cache_slices(items: int, item_bytes: int) -> list[slice]:
    step = max(1, BLOCK_BYTES // item_bytes)
    return [slice(start, start + step) for start in range(0, items, step)]
