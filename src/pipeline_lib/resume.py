"""Training state that outlives a killed job.

Snakemake deletes a job's outputs before it starts, so the state lies in an undeclared file beside them.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline_lib.torch_files import load_torch_file, save_torch_file

KIND = "training state"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResumeFile:
    """State is taken up again only under the same `stamp`: a digest of settings, code and inputs."""

    path: Path
    stamp: str

    @classmethod
    def beside(cls, output: Path, stamp: str) -> "ResumeFile":
        return cls(output.with_name(f".resume.{output.name}"), stamp)

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        saved = load_torch_file(self.path, KIND)
        if saved["stamp"] != self.stamp:
            return None
        log.info("resuming an interrupted run")
        return saved["state"]

    def save(self, state: dict[str, Any]) -> None:
        save_torch_file(self.path, KIND, {"stamp": self.stamp, "state": state})

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
