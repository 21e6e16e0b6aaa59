"""A trajectory's InSite export, with its frames numbered as the site says."""

from collections.abc import Iterator

import pyarrow as pa

from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.ray_table import RayTable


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
