"""Every problem of a raw site that shows before processing. The workflow and `beamsight check` share these."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.file_patterns import PLACEHOLDER, find
from pipeline_lib.formats.images import read_mask
from pipeline_lib.formats.raw_site import RawSite, RawTrajectory
from pipeline_lib.formats.scans import read_scan
from pipeline_lib.formats.site_description import FilePatterns
from pipeline_lib.formats.track_table import Track
from pipeline_lib.labelling import beam_counts
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sensing.scan_fit import check_scan_fits, sample_points
from pipeline_lib.sites.camera_checks import camera_problems
from pipeline_lib.sites.image_checks import class_problems, frame_problems, size_problems
from pipeline_lib.sites.ray_checks import receiver_problems, transmitter_problems
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import user_links
from pipeline_lib.sites.wording import point, ranges

BOUNDS_MARGIN_M = 1.0


@contextmanager
def noting(problems: list[InputError]) -> Iterator[None]:
    """Add the block's InputError, if any, to `problems` and carry on after it."""
    try:
        yield
    except InputError as problem:
        if str(problem) not in map(str, problems):
            problems.append(problem)


def check_trajectory(
    trajectory: RawTrajectory, links: pa.Table | None, radio: Radio, classes: Sequence[str]
) -> list[InputError]:
    """`links` is the link table of its rays. If it has rays and this is None, they go unchecked."""
    problems: list[InputError] = []
    track = None
    with noting(problems):
        if links is not None or trajectory.position_files() or not trajectory.ray_files():
            recording = Recording(trajectory, None if links is None else user_links(trajectory, links))
            track = _check_recording(recording, radio, problems)
    with noting(problems):
        images, masks = trajectory.images(), trajectory.masks()
        problems += frame_problems(trajectory, images, masks, track)
        problems += _unmatched(trajectory, "images", bool(images))
        problems += _unmatched(trajectory, "masks", bool(masks))
        problems += class_problems(trajectory, masks, classes)
        problems += size_problems(trajectory, images, masks)
    return list({str(problem): problem for problem in problems}.values())


def check_scan(site: RawSite, classes: Sequence[str]) -> list[InputError]:
    """The scan against the bounds, the positions and the cameras."""
    problems: list[InputError] = []
    with noting(problems):
        if path := site.scan_file():
            sample_m = sample_points(read_scan(path))
            check_scan_fits(path, sample_m, site.description.bounds_m, _known_places_m(site))
            problems += camera_problems(site, sample_m, _first_masks(site, classes))
        elif (pattern := site.description.files.scan) not in ("", FilePatterns().scan):
            raise InputError(site.folder, f"holds no `{pattern}`", "Correct `files.scan`")
    return problems


def _check_recording(recording: Recording, radio: Radio, problems: list[InputError]) -> Track | None:
    trajectory, user, track = recording.trajectory, recording.user, None
    with noting(problems):
        track = recording.track()
        problems += _unmatched(trajectory, "positions", bool(trajectory.position_files()))
        problems += _track_problems(trajectory, track, recording)
        if user:
            problems += receiver_problems(recording, user, track)
    has_rays = bool(user or trajectory.ray_files())
    if has_rays and not user:
        return track
    with noting(problems):
        if user:
            problems += transmitter_problems(trajectory, user, recording.stations())
        elif track:
            recording.stations()
    with noting(problems):
        sweeps = recording.sweeps(beam_counts(radio))
        if track and sweeps:
            recording.sweep_rows(track, sweeps)
        if not trajectory.description.allow_gaps:
            problems += _unmatched(trajectory, "sweeps", bool(sweeps))
            if track and not (has_rays or sweeps):
                remedy = "Set `files.rays` or `files.sweeps`, or `allow_gaps: true` to leave it unlabelled"
                raise InputError(trajectory.folder, "holds neither rays nor sweeps", remedy)
    return track


def _track_problems(trajectory: RawTrajectory, track: Track, recording: Recording) -> Iterator[InputError]:
    site, files = trajectory.description, trajectory.position_files()
    source = files[0] if files else trajectory.rays_folder()
    # An export knows of frames in outage that it gives no position for.
    frames = np.unique(
        np.append(track.frame, recording.user.frame) if recording.user and not files else track.frame
    )
    if not site.allow_gaps and len(gaps := np.flatnonzero(np.diff(frames) > 1)):
        cause = f"is missing {ranges(frames[gaps] + 1, frames[gaps + 1] - 1)}"
        yield InputError(source, cause, "Restore what is missing, or set `allow_gaps: true`")
    if site.bounds_m:
        low_m, high_m = np.array(site.bounds_m) + np.array([[-BOUNDS_MARGIN_M], [BOUNDS_MARGIN_M]])
        outside = ((track.position_m < low_m) | (track.position_m > high_m)).any(axis=1)
        if outside.mean() > 0.5:
            cause = f"the user is mostly outside `bounds_m`, as at {point(track.position_m[outside][0])}"
            yield InputError(source, cause, "Give both in metres, with z up and one origin")


def _unmatched(trajectory: RawTrajectory, key: str, matched: bool) -> Iterator[InputError]:
    """A pattern that finds nothing, though the user set it or its folder has files."""
    pattern = getattr(trajectory.description.files, key)
    if matched or not pattern:
        return
    fixed = PLACEHOLDER.split(pattern)[0].rpartition("/")[0]
    strays = find(trajectory.folder, f"{fixed}/*/*") + find(trajectory.folder, f"{fixed}/*") if fixed else []
    strays = [stray for stray in strays if stray[0].is_file()]
    deliberate = pattern != getattr(FilePatterns(), key) and key != "masks"  # masks may be few
    if deliberate or (strays and key in ("images", "masks") and (fixed == key)):
        example = f", such as {strays[0][0].relative_to(trajectory.folder)}," if strays else ""
        cause = f"none of its files{example} fits `{pattern}`"
        yield InputError(
            trajectory.folder, cause, f"Correct `files.{key}`, or set it to '' if there are none"
        )


def _known_places_m(site: RawSite) -> NDArray[np.float64]:
    places_m = [[each.position_m] for each in site.description.base_stations if each.position_m]
    for name in site.trajectory_names():
        with suppress(InputError):  # check_trajectory tells of it
            places_m.append(Recording(site.trajectory(name), None).track().position_m.tolist())
    return np.array([place for places in places_m for place in places]).reshape(-1, 3)


def _first_masks(site: RawSite, classes: Sequence[str]) -> dict[str, NDArray[np.uint8]]:
    for name in site.trajectory_names():
        with suppress(InputError):  # check_trajectory tells of it
            for files in site.trajectory(name).masks().values():
                return {
                    camera: read_mask(path, site.description.mask_values, classes)
                    for camera, path in files.items()
                }
    return {}
