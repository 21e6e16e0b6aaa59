"""Small raw sites in users' layouts, and the stages that read them."""

import numpy as np
import yaml

from pipeline_lib.formats.images import write_png
from pipeline_lib.formats.insite.writer import TracedPath, paths_file_name, write_paths_file
from pipeline_lib.formats.parquet import read_table
from pipeline_lib.formats.raw_site import open_site
from pipeline_lib.formats.ray_table import write_ray_table
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.checks import SiteCheck
from pipeline_lib.sites.exports import exported_links, read_rays
from pipeline_lib.sites.labels import label_trajectory

FRAMES = range(12)  # past 9, where sort order and number order part
STATIONS_M = {1: (0.0, 0.0, 8.0), 2: (20.0, 10.0, 8.0)}
STATIONS = [{"name": f"bs{number}", "position_m": list(place)} for number, place in STATIONS_M.items()]
CLASSES = ("floor", "box")
RADIO = Radio(base_station={"shape": (4, 1)}, user={"shape": (2, 1)}, subcarriers=16, taps=8)


def user_m(step):
    return (4.0 + step, 3.0, 1.5)


def direct(tx_m, rx_m):
    return [TracedPath(-60.0, 0.0, np.linalg.norm(np.subtract(tx_m, rx_m)) / 3e8, (), [tx_m, rx_m])]


def write_rays(folder, receivers_m, stations_m=STATIONS_M, rx_set=9):
    for tx_set, tx_m in stations_m.items():
        receivers = [direct(tx_m, rx_m) if rx_m else [] for rx_m in receivers_m]
        write_paths_file(folder / paths_file_name("model", tx_set, 1, rx_set), receivers)


def write_runs(folder, frames=FRAMES, stations_m=STATIONS_M):
    for frame in frames:
        write_rays(folder / f"run{frame:05d}" / "study", [user_m(frame)], stations_m)


def write_positions(path, frames=FRAMES, first=0, heading_deg=90):
    rows = [",".join(map(str, [frame + first, *user_m(frame), heading_deg])) for frame in frames]
    write_text(path, "\n".join(["frame,x,y,z,heading_deg", *rows]))


def write_frames(folder, pattern, frames=FRAMES, cameras=("left", "right"), value=0, size=8):
    for frame in frames:
        for camera in cameras:
            write_png(
                folder / pattern.format(camera=camera, frame=frame), np.full((size, size), value, np.uint8)
            )


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def describe(folder, **keys):
    write_text(folder / "site.yaml", yaml.safe_dump(keys))


def write_trajectory(folder):
    write_positions(folder / "positions.csv")
    write_runs(folder / "rays")
    write_frames(folder, "images/{camera}/{frame}.png")
    write_frames(folder, "masks/{camera}/{frame}.png")


def checked(folder, radio=RADIO, thorough=True, **description):
    check = SiteCheck(open_site(folder, description), radio, CLASSES, thorough=thorough)
    check.run(exported_links)
    return check


def problems(folder, **description):
    return [str(problem).replace(str(folder), "SITE") for problem in checked(folder, **description).problems]


def parsed(trajectory, out):
    if not trajectory.ray_files():
        return None
    write_ray_table(read_rays(trajectory), out / f"{trajectory.name}.parquet")
    return out / f"{trajectory.name}.parquet"


def labelled(folder, out, radio=RADIO, **description):
    """The track and the labels of the first trajectory, as the workflow writes them."""
    site = open_site(folder, description)
    trajectory = site.trajectory(site.trajectory_names()[0])
    label_trajectory(trajectory, parsed(trajectory, out), radio, out / "track", out / "labels")
    return read_table(out / "track", "track"), read_table(out / "labels", "labels")
