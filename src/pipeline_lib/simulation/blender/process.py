"""Runs a task of `inside.entry` in a Blender process."""

import json
import logging
import os
import shutil
import subprocess
import sys
from collections import deque
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_json

from pipeline_lib.errors import InputError, InputErrors
from pipeline_lib.simulation.blender.inside import entry
from pipeline_lib.simulation.threads import thread_count

PROGRAM_OPTIONS = ("--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1")
QUOTED_LINES = 3
INSTALL = "Run `pip install 'beamsight[blender]'` under Python 3.13, or give your `blender` as `program`"

log = logging.getLogger(__name__)


def run_in_blender(program: Path | None, task: str, **arguments: Any) -> Any:
    """The task's result. With no `program`, Blender is the `bpy` package."""
    last_lines: deque[str] = deque(maxlen=QUOTED_LINES)
    with TemporaryDirectory() as scratch:
        exchange = Path(scratch) / "exchange.json"
        exchange.write_bytes(to_json({"task": task, "arguments": arguments}))
        with subprocess.Popen(
            [*_command(program), exchange],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=os.environ | {"LP_NUM_THREADS": str(thread_count())},  # Mesa's software OpenGL
        ) as blender:
            for line in filter(None, map(str.strip, blender.stdout or ())):
                _, is_progress, message = line.partition(entry.PROGRESS_MARK)
                log.log(logging.INFO if is_progress else logging.DEBUG, "%s", message or line)
                last_lines.append(line)
        reply = json.loads(exchange.read_bytes())
    if "problem" in reply:
        raise InputErrors([reply["problem"]])
    if "result" not in reply:
        cause = f"Blender stopped with status {blender.returncode} ({' | '.join(last_lines)})"
        raise InputError(program or "bpy", cause, "See `When Blender stops` in docs/blender.md")
    return reply["result"]


def _command(program: Path | None) -> list[str]:
    if program is None:
        if find_spec("bpy") is None:
            raise InputError("bpy", "Blender is not installed", INSTALL)
        return [sys.executable, "-P", entry.__file__]
    if (found := shutil.which(program)) is None:
        raise InputError(program, "is not a program", "Give the path of the `blender` executable")
    return [found, *PROGRAM_OPTIONS, "--python", entry.__file__, "--"]
