"""How a job is told which raw files are its own."""

from pathlib import Path
from typing import Any

from pipeline_lib.formats.raw_site import RawSite, RawTrajectory, open_site
from pipeline_lib.settings import Settings


class RawLocation(Settings):
    folder: Path
    description: dict[str, Any]
    names: tuple[str, ...]

    def site(self) -> RawSite:
        return open_site(self.folder, self.description)

    def trajectories(self) -> list[RawTrajectory]:
        return list(map(self.site().trajectory, self.names))
