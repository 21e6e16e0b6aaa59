"""`beamsight check`: every problem of the config and the raw sites at once, then what each site holds."""

import argparse
import sys
from pathlib import Path

from pipeline_lib.config import DEFAULT_CONFIG, Config, SiteEntry, load_config
from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import open_site
from pipeline_lib.formats.yaml_file import read_yaml
from pipeline_lib.labelling import beam_counts
from pipeline_lib.planning.sites import KINDS, planned_site
from pipeline_lib.planning.study import Study
from pipeline_lib.sites.checks import SiteCheck
from pipeline_lib.sites.contents import noting
from pipeline_lib.sites.exports import exported_links
from pipeline_lib.sites.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"default: {DEFAULT_CONFIG}")
    parser.add_argument("--quick", action="store_true", help="decode only a few of the images and masks")
    parser.add_argument(
        "folders",
        type=Path,
        nargs="*",
        metavar="SITE_FOLDER",
        help="check these instead of the config's sites",
    )


def run(arguments: argparse.Namespace) -> None:
    problems: list[InputError] = []
    path = arguments.config or DEFAULT_CONFIG
    config_wanted = arguments.config or not arguments.folders or path.exists()
    config = _usable_config(path, problems) if config_wanted else Config()
    sites = {str(folder): _entry(folder, config) for folder in arguments.folders} or config.sites
    if not sites and not problems:
        problems.append(InputError(path, "lists no site", "Add one under `sites`, or name a site's folder"))
    with noting(problems):
        beam_counts(config.radio)
    holdings = []
    for name, entry in sites.items():
        holdings += _survey(name, entry, config, problems, thorough=not arguments.quick)
    study = Study(config)
    for target in [] if arguments.folders else study.targets:
        with noting(problems):
            study.check_trainable(target)
    lines = dict.fromkeys(line for problem in problems for line in str(problem).splitlines())
    for line in lines:
        print(line, file=sys.stderr)
    for line in holdings:
        print(line)
    if lines:
        sys.stdout.flush()
        sys.exit(f"{counted(len(lines), 'problem')} found.")
    print("No problem found.")


def _usable_config(path: Path, problems: list[InputError]) -> Config:
    """The config or, if it is faulty, those of its sites and sections that are sound on their own."""
    with noting(problems):
        return load_config(path)
    sound = {}
    with noting(problems):
        sound = {key: value for key, value in read_yaml(path).items() if _is_sound({key: value})}
        if isinstance(sites := read_yaml(path).get("sites"), dict):
            sound["sites"] = {
                name: site for name, site in sites.items() if _is_sound({"sites": {name: site}})
            }
    return load_config(overrides=sound) if _is_sound(sound) else Config()


def _is_sound(settings: dict) -> bool:
    with noting([]):
        return bool(load_config(overrides=settings))
    return False


def _entry(folder: Path, config: Config) -> SiteEntry:
    """A folder that the config lists keeps the description given there."""
    listed = (
        entry for entry in config.sites.values() if entry.path and entry.path.resolve() == folder.resolve()
    )
    return next(listed, SiteEntry(path=folder))


def _survey(
    name: str, entry: SiteEntry, config: Config, problems: list[InputError], *, thorough: bool
) -> list[str]:
    planned = planned_site(name, entry)
    with noting(problems):
        if entry.blend and not entry.blend.file.is_file():
            raise InputError(entry.blend.file, "no such file", f"Correct `sites.{name}.blend`")
        if entry.path is None:
            files = (
                file for each in planned.trajectories for kind in KINDS for file in planned.inputs(kind, each)
            )
            if not all(Path(file).exists() for file in files):
                return [f"{name}: not yet generated"]
        site = open_site(planned.folder, entry.description)
        check = SiteCheck(site, config.radio, config.segmentation.classes, thorough=thorough)
        check.run(exported_links, planned.trajectories)
        problems += check.problems
        heading = name if name == str(site.folder) else f"{name}: {site.folder}"
        return [heading, *(f"  {line}" for line in check.holdings)]
    return [f"{name}: cannot be read"]
