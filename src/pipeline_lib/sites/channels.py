"""The channel matrices of a whole site, with the arrays turned as they are for its labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawSite, RawTrajectory
from pipeline_lib.formats.ray_table import RayTable, read_ray_table
from pipeline_lib.labelling import write_channels
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.oriented_rays import OrientedRays, oriented_rays
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import user_links


def write_site_channels(
    site: RawSite, rays_paths: Mapping[str, Path], radio: Radio, path: Path, subcarriers: Sequence[int] | None
) -> None:
    """`rays_paths` is keyed by trajectory. The file's links gain the columns `trajectory` and `track`."""
    if not rays_paths:
        raise InputError(site.folder, "holds no rays", "Ask for the channels of a site that has them")
    parts = [_oriented(site.trajectory(name), rays_path) for name, rays_path in rays_paths.items()]
    names = np.repeat(list(rays_paths), [len(part.track) for part in parts])
    links = pa.concat_tables(part.rays.links for part in parts)
    links = links.append_column("trajectory", pa.array(names, pa.string()))
    links = links.append_column("track", pa.array(np.concatenate([part.track for part in parts])))
    rays = RayTable(pa.concat_tables(part.rays.rays for part in parts), links)
    tx_rotation = np.concatenate([part.tx_rotation for part in parts])
    rx_rotation = np.concatenate([part.rx_rotation for part in parts])
    write_channels(path, rays, radio, tx_rotation, rx_rotation, subcarriers)


def _oriented(trajectory: RawTrajectory, rays_path: Path) -> OrientedRays:
    export = read_ray_table(rays_path)
    return oriented_rays(export, Recording(trajectory, user_links(trajectory, export.links)).track_table())
