"""Where the files of a raw site are. Planning calls this, so it lists names and reads little."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import yaml

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.formats.deepsense_files import scenario_files
from pipeline_lib.formats.file_patterns import Fields, find, in_natural_order, matches
from pipeline_lib.formats.insite.discovery import export_files
from pipeline_lib.formats.reporting import Report, refuse
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.formats.yaml_file import merged, read_yaml, validated

DESCRIPTION_FILE = "site.yaml"
DESCRIPTION_NAMES = (DESCRIPTION_FILE, "site.yml", "site.yaml.txt")
ONLY_TRAJECTORY = "main"
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".tga", ".exr")
MAX_LISTED = 5

FrameKind = Literal["images", "masks"]
FrameFiles = dict[int, dict[str, Path]]


@dataclass(frozen=True)
class RawTrajectory:
    name: str
    folder: Path
    description: SiteDescription

    def images(self, report: Report = refuse) -> FrameFiles:
        """The file of each frame and camera, in frame order."""
        return self._by_frame("images", report)

    def masks(self, report: Report = refuse) -> FrameFiles:
        return self._by_frame("masks", report)

    def frame_files(self, kind: FrameKind) -> list[str]:
        """The same files as a plain list, at a fraction of the cost."""
        return [path for path, _ in self._numbered(kind)]

    def rays_folder(self) -> Path:
        """The folder that `files.rays` names or, by default and if there is none, the trajectory's."""
        files = self.description.files
        found = _only_match(self.folder, "rays", files.rays)
        if found is None and files.is_chosen("rays"):
            raise InputError(self.folder, f"holds no `{files.rays}`", "Correct `files.rays`")
        return found or self.folder

    def ray_files(self) -> list[Path]:
        if self.description.deepsense or not self.description.files.rays:
            return []
        return export_files(self.rays_folder())

    def position_files(self) -> list[Path]:
        return self._table_files("positions")

    def sweep_files(self) -> list[Path]:
        return self._table_files("sweeps")

    def _table_files(self, key: str) -> list[Path]:
        if self.description.deepsense:
            return scenario_files(self.folder, self.description.deepsense).paths()
        found = _only_match(self.folder, key, getattr(self.description.files, key))
        return [found] if found else []

    def _numbered(self, kind: FrameKind) -> list[tuple[str, Fields]]:
        found = matches(self.folder, getattr(self.description.files, kind))
        return [match for match in found if match[0].lower().endswith(IMAGE_SUFFIXES)]

    def _by_frame(self, kind: FrameKind, report: Report) -> FrameFiles:
        site = self.description
        lone_camera = site.cameras[0].name if len(site.cameras) == 1 else "camera"
        frames: FrameFiles = {}
        repeats = []
        for path, fields in self._numbered(kind):
            frame, camera = int(fields["frame"]) + site.image_frame_offset, fields.get("camera", lone_camera)
            if camera in frames.setdefault(frame, {}):
                repeats.append((path, frame, camera))
            else:
                frames[frame][camera] = Path(path)
        if repeats:
            path, frame, camera = repeats[0]
            others = f" (the first of {len(repeats)} duplicates)" if len(repeats) > 1 else ""
            cause = f"is a duplicate of frame {frame} of {camera}, which is {frames[frame][camera]}{others}"
            report(InputError(path, cause, f"Remove one, or narrow `files.{kind}`"))
        return dict(sorted(frames.items()))


@dataclass(frozen=True)
class RawSite:
    folder: Path
    description: SiteDescription

    def scan_file(self) -> Path | None:
        return _only_match(self.folder, "scan", self.description.files.scan)

    def trajectory_names(self) -> list[str]:
        return in_natural_order(self._trajectory_folders)

    def trajectory(self, name: str) -> RawTrajectory:
        if name not in self._trajectory_folders:
            known = ", ".join(self._trajectory_folders)
            raise InputError(self.folder, f"has no trajectory named {name}", f"Choose from {known}")
        return RawTrajectory(name, self._trajectory_folders[name], self.description)

    @cached_property
    def _trajectory_folders(self) -> dict[str, Path]:
        pattern = self.description.files.trajectories
        folders = [path for path in find(self.folder, pattern) if path.is_dir()]
        if not folders:
            self._refuse_missed_trajectories()
            return {ONLY_TRAJECTORY: self.folder}
        # A name runs from the pattern's first wildcard on, so day1/run1 and day2/run1 stay apart.
        fixed = self.folder / pattern.partition("*")[0].rpartition("/")[0]
        named = {"-".join(path.parts[len(fixed.parts) :]) or ONLY_TRAJECTORY: path for path in folders}
        if len(named) < len(folders):
            raise InputError(self.folder, "two trajectory folders give the same name", "Rename one")
        return named

    def _refuse_missed_trajectories(self) -> None:
        files = self.description.files
        if files.is_chosen("trajectories"):
            cause = f"no folder fits `{files.trajectories}`"
            raise InputError(self.folder, cause, "Correct `files.trajectories`")
        if files.trajectories and files.positions and not find(self.folder, files.positions):
            for table in find(self.folder, f"*/{files.positions}"):
                cause = (
                    f"has the positions {table.relative_to(self.folder)} in a folder that is no trajectory"
                )
                raise InputError(self.folder, cause, "Set `files.trajectories: '*'`, or `files.positions`")


def open_site(folder: Path, overrides: Mapping[str, Any] | None = None) -> RawSite:
    """The site in `folder`, as its `site.yaml` (if any) and then `overrides` describe it."""
    if not folder.is_dir():
        raise InputError(folder, "is not a folder", "Give the folder that holds the site's files")
    files = [file for file in find(folder, "site.y*") if file.name.lower() in DESCRIPTION_NAMES]
    if len(files) > 1:
        raise InputError(folder, f"holds both {files[0].name} and {files[1].name}", "Keep one")
    written = read_yaml(files[0]) if files else {}
    try:
        source = f"{folder} (as described in the config)"
        return RawSite(folder, validated(SiteDescription, merged(written, overrides or {}), source))
    except InputError:
        for file in files:
            validated(SiteDescription, written, file)  # faults of the file itself are told with their lines
        raise


def write_description(description: SiteDescription, path: Path) -> None:
    always = description.model_dump(include={"format_version", "frame_rate_hz"})
    data = always | description.model_dump(mode="json", exclude_defaults=True)
    with atomic_path(path) as partial:
        partial.write_text(yaml.safe_dump(data, sort_keys=False, default_flow_style=None), encoding="utf-8")


def _only_match(folder: Path, key: str, pattern: str) -> Path | None:
    paths = find(folder, pattern)
    if len(paths) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in paths[:MAX_LISTED])
        raise InputError(folder, f"`{pattern}` fits {names}", f"Set `files.{key}` to the one that is meant")
    return paths[0] if paths else None
