"""A working folder in which tests start Snakemake, as a user does."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from pipeline_lib.formats.yaml_file import merged

CHECKOUT = Path(__file__).parents[2]
TINY_CONFIG = CHECKOUT / ".test/config/config.yaml"
TARGET = "results/finetune/target.pt"


@dataclass
class Folder:
    path: Path
    checkout: Path = CHECKOUT
    environment: dict = field(default_factory=dict)

    def command(self, *arguments, target=TARGET, cores=2):
        snakemake = [sys.executable, "-m", "snakemake", *target.split(), "--cores", str(cores), *arguments]
        return [*snakemake, "--snakefile", self.checkout / "Snakefile"]

    def run(self, *arguments, succeeds=True, **options):
        """Everything that Snakemake and its jobs printed."""
        done = subprocess.run(
            self.command(*arguments, **options),
            cwd=self.path,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def planned(self, *arguments, **options):
        return jobs_in(self.run("--dry-run", *arguments, **options))

    def configure(self, **changes):
        path = self.path / "config/config.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        config = yaml.safe_load((path if path.exists() else TINY_CONFIG).read_text())
        path.write_text(yaml.safe_dump(merged(config, changes)))

    def copy(self, path):
        shutil.copytree(self.path, path)
        return Folder(path, self.checkout, dict(self.environment))

    def with_own_code(self, path):
        """Run a copy of the library and the workflow, which the test may then edit."""
        for name in ("src", "workflow", "profiles"):
            shutil.copytree(CHECKOUT / name, path / name)
        shutil.copy(CHECKOUT / "Snakefile", path)
        return Folder(self.path, path, importing_first(path / "src"))


def importing_first(folder):
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def jobs_in(output):
    """Each job as `rule/site/trajectory`, read from the name of its log."""
    logs = re.findall(r"^ +log: logs/(.+)\.log$", output, re.MULTILINE)
    return {re.sub(r"/paper/trajectory|/sources-\w+|/[\d.]+/0$", "", log) for log in logs}
