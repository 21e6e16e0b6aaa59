"""`beamsight init DIR`: a working folder that runs the installed workflow."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.planning.locations import BUNDLE

SNAKEFILE = """from pipeline_lib.planning.locations import SNAKEFILE


include: SNAKEFILE
"""

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="made if needed; no file in it is overwritten"
    )


def run(arguments: Namespace) -> None:
    templates = [path for name in ("config", "profiles") for path in (BUNDLE / name).rglob("*.yaml")]
    contents = {arguments.folder / path.relative_to(BUNDLE): path.read_bytes() for path in templates}
    contents[arguments.folder / "Snakefile"] = SNAKEFILE.encode()
    for path in contents:
        if path.exists():
            raise InputError(path, "is there already", "Choose another folder, or move this file away")
    for path, content in contents.items():
        with atomic_path(path) as partial:
            partial.write_bytes(content)
    log.info(
        "Made %s. Name your sites in config/config.yaml, or keep the demo's, and run there:", arguments.folder
    )
    log.info("  snakemake --cores all results/finetune/target.pt")
