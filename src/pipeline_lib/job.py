"""The other end of `planning.jobs`: runs a stage's function with the arguments that its rule sends."""

import inspect
import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path

from pydantic import validate_call

from pipeline_lib.errors import PROBLEM_MARK, InputError
from pipeline_lib.settings import Settings


class Stamp(Settings):
    tracked: str
    inputs: tuple[Path, ...]

    def __str__(self) -> str:
        return " ".join([self.tracked, *(str(path.stat().st_mtime_ns) for path in self.inputs)])


def run_job(stage: Callable[..., None]) -> None:
    """Progress goes to the terminal and the log (standard error); details and problems to the log alone."""
    terminal = logging.StreamHandler(sys.stdout)
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter("[%(job)s] %(message)s", defaults={"job": sys.argv[1]}))
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[terminal, logging.StreamHandler()])
    logging.getLogger("pipeline_lib").setLevel(logging.DEBUG)
    wanted = inspect.signature(stage).parameters
    try:
        validate_call(stage)(
            **{name: value for name, value in json.load(sys.stdin).items() if name in wanted}
        )
    except (InputError, OSError) as problem:
        sys.exit("\n".join(PROBLEM_MARK + line for line in str(problem).splitlines()))
