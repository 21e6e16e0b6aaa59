"""`beamsight template OUT.blend`: the built-in factory as a file to edit, and its config entry."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import yaml

from pipeline_lib.errors import InputError
from pipeline_lib.formats.yaml_file import validated
from pipeline_lib.simulation.blender.template import save_factory
from pipeline_lib.simulation.settings import Factory

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="OUT.blend", help="never overwritten")
    parser.add_argument("--seed", type=int, default=0, help="chooses the floor plan and the traffic")
    parser.add_argument("--trajectories", type=int, default=3, help="each is a scene (default: %(default)s)")
    parser.add_argument("--frames", type=int, help="at most, per trajectory (default: the whole route)")
    parser.add_argument(
        "--camera-px", type=int, default=Factory().camera_px, help="each image's side (default: %(default)s)"
    )
    parser.add_argument("--program", type=Path, help="your `blender`, in place of the bpy package")


def run(arguments: Namespace) -> None:
    file = arguments.file
    if file.suffix != ".blend":
        raise InputError(file, "does not end in .blend", "Give a name such as factory.blend")
    if file.exists():
        raise InputError(file, "is there already", "Choose another name, or move this file away")
    options = {name: value for name, value in vars(arguments).items() if name in Factory.model_fields}
    blend = save_factory(validated(Factory, options, "beamsight template"), file, arguments.program)
    log.info("Saved %s. To make it the target site, put this in the config:", file)
    entry = {"role": "target", "blend": blend.model_dump(mode="json", exclude_defaults=True)}
    print(yaml.safe_dump({"sites": {"target": entry}}, sort_keys=False, default_flow_style=None), end="")
