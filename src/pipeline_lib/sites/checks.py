"""Every problem of a raw site that shows before processing, for the workflow and `beamsight check`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import read_mask
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.formats.scans import read_scan
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.labelling import beam_counts
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sensing.scan_fit import check_scan_fits, sample_points
from pipeline_lib.sites.camera_checks import camera_problems
from pipeline_lib.sites.contents import Contents, LinkReader, noting, read_contents
from pipeline_lib.sites.frame_checks import frame_problems
from pipeline_lib.sites.image_checks import image_problems
from pipeline_lib.sites.pattern_checks import pattern_problems
from pipeline_lib.sites.position_checks import (
    ray_shift,
    receiver_problems,
    track_problems,
    transmitter_problems,
)


class SiteCheck:
    """After `run`, `problems` has each fault once and `holdings` a line for the scan and each trajectory."""

    def __init__(self, site: RawSite, radio: Radio, classes: Sequence[str], *, thorough: bool) -> None:
        self.problems: list[InputError] = []
        self.holdings: list[str] = []
        self._site, self._radio, self._classes, self._thorough = site, radio, classes, thorough
        self._holders: dict[str, list[str]] = {key: [] for key in ("positions", "sweeps", "images", "masks")}
        self._stations: dict[tuple[int, int], BaseStation] = {}  # where the first trajectory has them
        self._places_m = [each.position_m for each in site.description.base_stations if each.position_m]
        self._first_masks: dict[str, NDArray[np.uint8]] = {}

    def run(self, read_links: LinkReader, trajectories: Sequence[str] = ()) -> None:
        """Check these trajectories, by default all."""
        beams = None
        with noting(self.problems):
            beams = beam_counts(self._radio)
        for name in trajectories or self._site.trajectory_names():
            contents = read_contents(self._site.trajectory(name), read_links, beams, self.problems)
            self.holdings.append(f"{name}: {contents.summary()}")
            self._remember(contents)
            self._check_trajectory(contents)
        with noting(self.problems):
            self._check_scan()
        with noting(self.problems):
            self.problems += pattern_problems(self._site, self._holders)
        self.problems = list({str(problem): problem for problem in self.problems}.values())

    def _remember(self, contents: Contents) -> None:
        found = contents.positions_file, contents.sweeps_file, contents.images, contents.masks
        for having, held in zip(self._holders.values(), found, strict=True):
            having += [contents.trajectory.name] if held else []
        for station in contents.stations:
            self._stations.setdefault((station.tx_set, station.tx), station)
        if contents.track:
            self._places_m += contents.track.position_m.tolist()
        if contents.masks and not self._first_masks:
            values, files = self._site.description.mask_values, next(iter(contents.masks.values()))
            with suppress(InputError):  # `image_problems` tells of it
                self._first_masks = {
                    name: read_mask(path, values, self._classes) for name, path in files.items()
                }

    def _check_trajectory(self, contents: Contents) -> None:
        trajectory, track, user = contents.trajectory, contents.track, contents.user
        if track and user and (shift := ray_shift(trajectory, user, track)):
            cause = f"the rays of each frame end where the positions put the user in that frame {shift:+d}"
            remedy = f"Set `ray_frame_offset: {trajectory.description.ray_frame_offset + shift}`"
            self.problems.append(InputError(trajectory.rays_folder(), cause, remedy))
            user = replace(user, frame=user.frame + shift)
        self.problems += frame_problems(replace(contents, user=user))
        if track:
            self.problems += track_problems(contents, track)
        if track and user:
            self.problems += receiver_problems(trajectory, user, track)
        if user:
            stations = [self._stations[each.tx_set, each.tx] for each in contents.stations]
            self.problems += transmitter_problems(trajectory, user, stations)
        with noting(self.problems):
            self.problems += image_problems(contents, self._classes, thorough=self._thorough)

    def _check_scan(self) -> None:
        path = self._site.scan_file()
        self.holdings.insert(0, f"scan: {path.name if path else 'none'}")
        if path is None:
            self._holders["scan"] = []
            return
        sample_m = sample_points(read_scan(path))
        check_scan_fits(path, sample_m, self._site.description.bounds_m, self._places_m)
        self.problems += camera_problems(self._site, sample_m, self._first_masks)
