"""Scenes small enough to work out by hand."""

from itertools import product

import numpy as np

from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.scene import Body, Scene
from pipeline_lib.simulation.factory.equipment import BOX_TRIANGLES


def box(spans_m, material="metal", shifts_m=None, class_name="machine_tool"):
    poses = None
    if shifts_m is not None:
        poses = np.tile(np.eye(4), (len(shifts_m), 1, 1))
        poses[:, :3, 3] = shifts_m
    corners_m = np.array(list(product(*spans_m)), float)
    return Body("box", class_name, material, (0.5, 0.5, 0.5), corners_m, BOX_TRIANGLES, poses)


def scene_of(bodies, users_m):
    return Scene(tuple(bodies), np.arange(len(users_m)), np.array(users_m, float), np.zeros(len(users_m)))


def site_with(station_m):
    return SiteDescription(base_stations=(BaseStation(name="bs", tx_set=1, position_m=station_m),))


def file_bytes(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
