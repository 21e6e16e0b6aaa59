"""Check a whole raw site from its files alone, and say what it holds."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawSite, RawTrajectory
from pipeline_lib.labelling import beam_counts
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.checks import check_scan, check_trajectory, noting
from pipeline_lib.sites.exports import read_rays
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import user_links


def survey_site(site: RawSite, radio: Radio, classes: Sequence[str]) -> tuple[list[InputError], list[str]]:
    """The site's problems, and a line for its scan and for each trajectory."""
    problems = check_scan(site, classes)
    holdings = []
    with noting(problems):
        holdings.append(f"scan: {scan.name if (scan := site.scan_file()) else 'none'}")
    for name in site.trajectory_names():
        trajectory, links = site.trajectory(name), None
        with noting(problems):
            if trajectory.ray_files():
                links = pa.concat_tables(batch.links for batch in read_rays(trajectory))
        problems += check_trajectory(trajectory, links, radio, classes)
        holdings.append(f"{name}: {'; '.join(_holdings(trajectory, links, radio)) or 'nothing readable'}")
    return list({str(problem): problem for problem in problems}.values()), holdings


def _holdings(trajectory: RawTrajectory, links: pa.Table | None, radio: Radio) -> list[str]:
    """As much as can be read; the checks tell of the rest."""
    parts = []
    with suppress(InputError):
        recording = Recording(trajectory, None if links is None else user_links(trajectory, links))
        track = recording.track()
        passes = f" in {count} tracks" if (count := len(set(track.track))) > 1 else ""
        parts.append(
            f"{len(track.frame)} frames{passes}, {'no' if track.heading_deg is None else 'with'} heading"
        )
        parts.append(f"base stations {', '.join(station.name for station in recording.stations())}")
        if links is not None and recording.user:
            paths = links["paths"].to_numpy()[recording.user.chosen]
            parts.append(f"rays of {len(paths)} links, {(paths == 0).sum()} in outage")
        if sweeps := recording.sweeps(beam_counts(radio)):
            parts.append(f"sweeps of {len(sweeps.frame)} links, which give the labels")
    with suppress(InputError):
        for kind, files in (("images", trajectory.images()), ("masks", trajectory.masks())):
            if files:
                parts.append(f"{kind} of {len(files)} frames from {max(map(len, files.values()))} cameras")
    return parts
