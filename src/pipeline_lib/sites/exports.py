"""A trajectory's InSite export, with its frames numbered as the site says."""

from collections.abc import Iterator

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
