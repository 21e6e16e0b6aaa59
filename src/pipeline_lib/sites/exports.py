"""A trajectory's InSite export, with its frames numbered as the site says."""

from collections.abc import Iterator

import pyarrow as pa

from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.ray_table import RayTable
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import user_links


def read_rays(trajectory: RawTrajectory) -> Iterator[RayTable]:
    site = trajectory.description
    return read_export(
        trajectory.rays_folder(),
        points_are_frames=site.receivers != "user",
        frame_offset=site.ray_frame_offset,
    )


def exported_links(trajectory: RawTrajectory) -> pa.Table | None:
    """The link table, if the trajectory has rays."""
    return (
        pa.concat_tables(batch.links for batch in read_rays(trajectory)) if trajectory.ray_files() else None
    )


def recording(trajectory: RawTrajectory, with_rays: bool) -> Recording:
    """Rays are slow to read, and needed only for positions that are declared nowhere else."""
    links = exported_links(trajectory) if with_rays else None
    return Recording(trajectory, None if links is None else user_links(trajectory, links))
