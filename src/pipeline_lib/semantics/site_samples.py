"""A site's links as samples, among the boxes that its scan and cameras give."""

from collections.abc import Iterator

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.box_files import NOTHING_SEEN, ObjectFile, read_surfaces
from pipeline_lib.formats.parquet import read_table, table_metadata
from pipeline_lib.formats.raw_site import RawSite, RawTrajectory
from pipeline_lib.formats.ray_table import RayTable, concatenate
from pipeline_lib.formats.track_table import track_of
from pipeline_lib.geometry.boxes import CENTRE, Floats
from pipeline_lib.geometry.poses import rotation, vehicle_rotation
from pipeline_lib.semantics.samples import Sample, each_link, with_points
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sites.exports import read_rays
from pipeline_lib.sites.oriented_rays import oriented_rays
from pipeline_lib.training.settings import PreparedSite, PreparedTrajectory

NEAREST_BOXES = 20  # a link's scatterers are those that are least of a detour


def site_samples(raw: RawSite, site: PreparedSite, objects: Objects, frame_step: int | None) -> list[Sample]:
    """The links of every so many frames that have rays or, with no `frame_step`, of all frames."""
    if not site.surfaces:
        raise InputError(
            f"site {site.name}", "it has no scan to take boxes from", "Add one, and keep model.scan"
        )
    hall, scanned = read_surfaces(site.surfaces)
    if not len(scanned):
        raise InputError(
            f"site {site.name}", "its scan shows no object", "Check that it covers the equipment"
        )
    by_height = sorted(enumerate(objects.tiers), key=lambda item: item[1].height_m)
    tallest = list(
        {tier.class_name: number for number, tier in by_height}.values()
    )  # so no object counts twice
    samples = []
    for files in site.trajectories:
        table, seen = read_table(files.track, "track"), files.objects and ObjectFile(files.objects)
        track, facts, rays = (
            track_of(table),
            table_metadata(table),
            dict(_rays(raw.trajectory(files.name), files)),
        )
        traced = np.flatnonzero(np.isin(track.frame, [key[1] for key in rays]))
        for row in traced[::frame_step] if frame_step else range(len(track.frame)):
            frame, rx_m = int(track.frame[row]), track.position_m[row]
            sightings = seen[frame] if seen else NOTHING_SEEN
            boxes = np.vstack([scanned, sightings.boxes[np.isin(sightings.tier, tallest)]])
            heading_deg = 0 if track.heading_deg is None else track.heading_deg[row]
            for station in facts["stations"]:
                tx_m, link = np.array(station["position_m"]), (frame, station["tx_set"], station["tx"])
                key = {"trajectory": files.name} | dict(zip(("frame", "tx_set", "tx"), link, strict=True))
                turns = (
                    rotation(station["orientation_deg"]),
                    vehicle_rotation(facts["user_orientation_deg"], heading_deg),
                )
                own = rays.get((track.track[row], *link))
                samples.append(Sample(key, hall, _nearest(boxes, tx_m, rx_m), tx_m, rx_m, own, *turns))
    return samples


def _rays(raw: RawTrajectory, files: PreparedTrajectory) -> Iterator[tuple[tuple, RayTable]]:
    if any(".paths." in path.name.lower() for path in raw.ray_files()):
        export = with_points(concatenate(read_rays(raw)), raw.rays_folder())
        oriented = oriented_rays(export, read_table(files.track, "track"))
        for track, (link, rays) in zip(oriented.track, each_link(oriented.rays), strict=True):
            yield (track, link["frame"], link["tx_set"], link["tx"]), rays


def _nearest(boxes: Floats, tx_m: Floats, rx_m: Floats) -> Floats:
    via_m = np.linalg.norm(boxes[CENTRE] - tx_m, axis=1) + np.linalg.norm(boxes[CENTRE] - rx_m, axis=1)
    return boxes[np.argsort(via_m, kind="stable")[:NEAREST_BOXES]]
