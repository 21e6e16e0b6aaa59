"""The `beamsight` command. Each subcommand is a module of `commands`, imported only when it is called."""

import argparse
import importlib
import logging
import os
import sys

from pipeline_lib.errors import InputError
from pipeline_lib.startup import hide_pandas

COMMANDS = {
    "init": "make a working folder outside the checkout",
    "check": "list every problem in the config and the raw data",
    "rays": "turn Wireless InSite output into the ray table",
    "label": "find the best beam pair of each link",
    "beams": "list each beam's direction and hardware weights",
    "predict": "list the likeliest beam pairs of each frame of a site",
    "export": "write a checkpoint's networks as ONNX",
    "template": "save the built-in factory as a .blend file",
}


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if argv is None and words[:1] in (["rays"], ["label"]):
        hide_pandas()
    parser = argparse.ArgumentParser(prog="beamsight", description="Beam prediction from environment sensing")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if words[:1] == [name]:
            command = importlib.import_module(f"pipeline_lib.commands.{name}")
            command.add_arguments(subparser)
    arguments = parser.parse_args(words)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pipeline_lib").setLevel(logging.INFO)
    try:
        command.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `beamsight rays PATH | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
