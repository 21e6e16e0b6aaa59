"""For faults that a reader can read past: a stage stops at the first, and a check collects them all."""

from collections.abc import Callable

from pipeline_lib.errors import InputError

Report = Callable[[InputError], None]


def refuse(problem: InputError) -> None:
    raise problem
