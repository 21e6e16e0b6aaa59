"""What the planner knows of a site's raw files: which there are, and how to tell that they changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from pipeline_lib.config import SiteEntry
from pipeline_lib.formats.raw_site import RawSite, open_site
from pipeline_lib.planning.fingerprint import fingerprint
from pipeline_lib.simulation.settings import trajectory_names

Kind = Literal["scan", "images", "masks", "rays", "positions", "sweeps"]
KINDS: tuple[Kind, ...] = get_args(Kind)
GENERATED_SITES = Path("results/sites")

# Keys of site.yaml that bear on some kinds of file only. Any other key bears on all, so none is missed.
BEARS_ONLY_ON: dict[str, set[Kind]] = {
    "files": set(),  # each kind takes its own pattern
    "bounds_m": {"scan", "images"},
    **{key: {"images", "masks"} for key in ("cameras", "camera_grid", "mask_values", "image_frame_offset")},
    **{key: {"rays", "positions"} for key in ("receivers", "rx_set", "rx", "ray_frame_offset")},
    **{key: {"positions"} for key in ("base_stations", "user_orientation_deg", "frame_rate_hz", "positions")},
    **{key: {"positions"} for key in ("sweeps", "position_tolerance_m", "allow_gaps", "simulated_by")},
}


@dataclass
class GeneratedSite:
    """Written by the workflow, so a stage depends on the outputs of the rules that write it."""

    name: str
    entry: SiteEntry

    @property
    def folder(self) -> Path:
        return GENERATED_SITES / self.name

    @cached_property
    def trajectories(self) -> list[str]:
        if self.entry.blend:
            return self.entry.blend.trajectory_names()
        assert self.entry.factory
        return trajectory_names(self.entry.factory)

    def has(self, kind: Kind, trajectory: str = "") -> bool:
        return kind != "sweeps"

    def inputs(self, kind: Kind, trajectory: str = "") -> list[str]:
        name = {"scan": "scan.ply", "positions": "positions.csv"}.get(kind, kind)
        path = self.folder / name if kind == "scan" else self.folder / "trajectories" / trajectory / name
        return [str(self.folder / "site.yaml"), str(path)] if self.has(kind) else []

    def state(self, kind: Kind, trajectory: str = "") -> Any:
        return None


@dataclass
class SuppliedSite:
    """Brought by the user, so a stage tracks a digest of the very files and settings that it reads."""

    name: str
    entry: SiteEntry
    _digests: dict[tuple[Kind, str], str | None] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        assert self.entry.path
        return self.entry.path

    @cached_property
    def _raw(self) -> RawSite:
        return open_site(self.folder, self.entry.description)

    @cached_property
    def description(self) -> dict[str, Any]:
        return self._raw.description.model_dump(mode="json")

    @cached_property
    def trajectories(self) -> list[str]:
        return self._raw.trajectory_names()

    def has(self, kind: Kind, trajectory: str = "") -> bool:
        return self._digest(kind, trajectory) is not None

    def inputs(self, kind: Kind, trajectory: str = "") -> list[str]:
        return []

    def state(self, kind: Kind, trajectory: str = "") -> Any:
        settings = {
            key: value for key, value in self.description.items() if kind in BEARS_ONLY_ON.get(key, KINDS)
        }
        return [self._digest(kind, trajectory), self.description["files"][kind], settings]

    def _digest(self, kind: Kind, trajectory: str) -> str | None:
        key = kind, "" if kind == "scan" else trajectory
        if key not in self._digests:
            files = self._files(*key)
            self._digests[key] = fingerprint(files, self.folder) if files else None
        return self._digests[key]

    def _files(self, kind: Kind, name: str) -> Sequence[Path | str]:
        if kind == "scan":
            return [scan] if (scan := self._raw.scan_file()) else []
        trajectory = self._raw.trajectory(name)
        if kind in ("images", "masks"):
            return trajectory.frame_files(kind)
        listings = {
            "rays": trajectory.ray_files,
            "positions": trajectory.position_files,
            "sweeps": trajectory.sweep_files,
        }
        return listings[kind]()


PlannedSite = GeneratedSite | SuppliedSite


def planned_site(name: str, entry: SiteEntry) -> PlannedSite:
    return SuppliedSite(name, entry) if entry.path else GeneratedSite(name, entry)
