"""Where the files of a raw site are. Planning calls this, so it lists names and reads little."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError, InputErrors
from pipeline_lib.formats.deepsense_files import scenario_files
from pipeline_lib.formats.file_patterns import find
from pipeline_lib.formats.insite.discovery import export_files
from pipeline_lib.formats.site_description import FilePatterns, SiteDescription
from pipeline_lib.formats.yaml_file import merged, read_yaml, validated

DESCRIPTION_FILE = "site.yaml"
ONLY_TRAJECTORY = "main"
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".exr")
MAX_LISTED = 5

FrameFiles = dict[int, dict[str, Path]]


@dataclass(frozen=True)
class RawTrajectory:
    name: str
    folder: Path
    description: SiteDescription

    def images(self) -> FrameFiles:
        """The file of each frame and camera, in frame order."""
        return self._frame_files("images")

    def masks(self) -> FrameFiles:
        return self._frame_files("masks")

    def rays_folder(self) -> Path:
        """The folder that `files.rays` names or, by default and if there is none, the trajectory's."""
        pattern = self.description.files.rays
        found = _only_match(self.folder, "rays", pattern)
        if found is None and pattern not in ("", FilePatterns().rays):
            raise InputError(self.folder, f"holds no `{pattern}`", "Correct `files.rays`")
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

    def _frame_files(self, key: str) -> FrameFiles:
        cameras = self.description.cameras
        lone_camera = cameras[0].name if len(cameras) == 1 else "camera"
        frames: FrameFiles = {}
        repeats = []
        for path, fields in find(self.folder, getattr(self.description.files, key)):
            if path.name.lower().endswith(IMAGE_SUFFIXES):
                frame, camera = int(fields["frame"]), fields.get("camera", lone_camera)
                first = frames.setdefault(frame, {}).setdefault(camera, path)
                if first is not path and len(repeats) < MAX_LISTED:
                    cause = f"is a duplicate of frame {frame} of {camera}, which is {first}"
                    repeats.append(InputError(path, cause, f"Remove one, or narrow `files.{key}`"))
        if repeats:
            raise InputErrors(repeats)
        return dict(sorted(frames.items()))


@dataclass(frozen=True)
class RawSite:
    folder: Path
    description: SiteDescription

    def scan_file(self) -> Path | None:
        return _only_match(self.folder, "scan", self.description.files.scan)

    def trajectory_names(self) -> list[str]:
        return list(self._trajectory_folders)

    def trajectory(self, name: str) -> RawTrajectory:
        if name not in self._trajectory_folders:
            known = ", ".join(self._trajectory_folders)
            raise InputError(self.folder, f"has no trajectory named {name}", f"Choose from {known}")
        return RawTrajectory(name, self._trajectory_folders[name], self.description)

    @cached_property
    def _trajectory_folders(self) -> dict[str, Path]:
        pattern = self.description.files.trajectories
        folders = [path for path, _ in find(self.folder, pattern) if path.is_dir()]
        if not folders:
            return {ONLY_TRAJECTORY: self.folder}
        # A name runs from the pattern's first wildcard on, so day1/run1 and day2/run1 stay apart.
        fixed = self.folder / pattern.partition("*")[0].rpartition("/")[0]
        named = {"-".join(path.parts[len(fixed.parts) :]) or ONLY_TRAJECTORY: path for path in folders}
        if len(named) < len(folders):
            raise InputError(self.folder, "two trajectory folders give the same name", "Rename one")
        return named


def open_site(folder: Path, overrides: Mapping[str, Any] | None = None) -> RawSite:
    """The site in `folder`, as its `site.yaml` (if any) and then `overrides` describe it."""
    if not folder.is_dir():
        raise InputError(folder, "is not a folder", "Give the folder that holds the site's files")
    file = folder / DESCRIPTION_FILE
    if not file.exists():
        for misnamed, _ in find(folder, "site.y*"):
            raise InputError(misnamed, "would be ignored", f"Rename it to {DESCRIPTION_FILE}")
    written = read_yaml(file) if file.exists() else {}
    try:
        source = f"{folder} (as described in the config)"
        return RawSite(folder, validated(SiteDescription, merged(written, overrides or {}), source))
    except InputError:
        validated(SiteDescription, written, file)  # faults of the file itself are told with their lines
        raise


def write_description(description: SiteDescription, path: Path) -> None:
    always = description.model_dump(include={"format_version", "frame_rate_hz"})
    data = always | description.model_dump(mode="json", exclude_defaults=True)
    with atomic_path(path) as partial:
        partial.write_text(yaml.safe_dump(data, sort_keys=False, default_flow_style=None), encoding="utf-8")


def _only_match(folder: Path, key: str, pattern: str) -> Path | None:
    paths = [path for path, _ in find(folder, pattern)]
    if len(paths) > 1:
        names = ", ".join(path.name for path in paths[:MAX_LISTED])
        raise InputError(folder, f"`{pattern}` fits {names}", f"Set `files.{key}` to the one that is meant")
    return paths[0] if paths else None
