"""The `--config` option of the commands that need only the radio settings."""

import argparse
from pathlib import Path

from pipeline_lib.radio.settings import Radio


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a workflow config, whose `radio` section replaces the defaults",
    )


def chosen_radio(arguments: argparse.Namespace) -> Radio:
    if arguments.config is None:
        return Radio()
    from pipeline_lib.config import load_config  # builds every stage's settings, which takes time

    return load_config(arguments.config).radio
