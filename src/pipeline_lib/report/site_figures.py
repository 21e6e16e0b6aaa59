"""A target from above: where its links were missed, and one frame as each stage sees it."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.parquet import read_table, table_metadata
from pipeline_lib.formats.prediction_table import read_predictions
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.formats.ray_table import LINE_OF_SIGHT, read_ray_table
from pipeline_lib.formats.track_table import track_of
from pipeline_lib.formats.voxel_file import read_voxel_heights
from pipeline_lib.geometry.poses import unit_vector
from pipeline_lib.report.differences import draw_differences
from pipeline_lib.report.drawing import new_figure
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.segment_views import TrajectoryViews
from pipeline_lib.sites.oriented_rays import oriented_rays
from pipeline_lib.training.settings import PreparedSite

Extent = tuple[float, float, float, float]

HIT, MISS, DEVICE = "#0072b2", "#e69f00", "#d7191c"
DRAWN_PATHS = 6  # of each link
MOST_STATIONS = 12
STUB_SHARE = 0.3  # of the link's length


class SiteFigures:
    def __init__(self, site: PreparedSite, predictions: Path) -> None:
        self._site = site
        self._links, ranked = read_predictions(predictions)
        self._hit = ranked[:, 0] == self._links["best_pair"].to_numpy()
        self._tracks = {each.name: read_table(each.track, "track") for each in site.trajectories}
        stations = (s for track in self._tracks.values() for s in table_metadata(track)["stations"])
        self._stations = {(station["tx_set"], station["tx"]): station for station in stations}

    def draw_hits(self, path: Path) -> None:
        """A panel per base station, over the test links' surroundings."""
        stations = list(self._stations.items())[:MOST_STATIONS]
        rows, columns = -(-len(stations) // 2), min(len(stations), 2)
        x_m, y_m, tx_set, tx = (self._links[name].to_numpy() for name in ("x_m", "y_m", "tx_set", "tx"))
        with new_figure(path, 5.5 * columns, 4.2 * rows) as figure:
            for place, (key, station) in enumerate(stations, start=1):
                axes, own = figure.add_subplot(rows, columns, place), (tx_set == key[0]) & (tx == key[1])
                self._draw_voxels(axes)
                for chosen, colour, name in ((self._hit, HIT, "hit"), (~self._hit, MISS, "miss")):
                    label = f"{name} ({(own & chosen).sum()})"
                    axes.scatter(x_m[own & chosen], y_m[own & chosen], 5, colour, linewidths=0, label=label)
                _mark(axes, station["position_m"], "^")
                axes.set(title=station["name"], xlabel="x (m)", ylabel="y (m)", aspect="equal")
                axes.legend(markerscale=3, frameon=True)

    def draw_frame(
        self, raw: RawSite, maps: dict[str, Path], rays: dict[str, Path], motion: Motion, path: Path
    ) -> None:
        """The middle test link's frame, with the declared positions on every panel that has a scale."""
        (link,) = self._links.slice(len(self._links) // 2, 1).to_pylist()
        name, frame = link["trajectory"], link["frame"]
        (files,) = (each for each in self._site.trajectories if each.name == name)
        track = track_of(self._tracks[name])
        user_m = track.position_m[track.frame == frame][0]
        with new_figure(path, 11, 10 if files.masks else 5) as figure:
            figure.suptitle(f"{self._site.name}, trajectory {name}, frame {frame}")
            above, *below = (
                np.ravel(figure.subfigures(2, squeeze=False, height_ratios=(3, 1)))
                if files.masks
                else [figure]
            )
            *views, plan = above.subplots(2, 2).flat if files.masks else [above.subplots()]
            bounds_m = raw.description.bounds_m
            if files.masks:
                class_maps = FrameStack(maps[name])
                classes = class_maps.metadata["classes"]
                image = TrajectoryViews(raw.trajectory(name), classes).image(frame)
                extent_m = _extent(bounds_m) if bounds_m else None
                layers = image, class_maps[frame], FrameStack(files.masks)[frame]
                _draw_views(views, *layers, classes, extent_m)
                draw_differences(below[0], class_maps, frame, motion)
            self._draw_voxels(plan)
            if name in rays:
                self._draw_rays(plan, rays[name], self._tracks[name], frame, user_m)
            plan.set(title="Voxels and the strongest rays (solid: direct)", xlabel="x (m)", aspect="equal")
            for axes in [*(views if bounds_m else []), plan]:
                _mark(axes, user_m, "o")
                for station in self._stations.values():
                    _mark(axes, station["position_m"], "^")

    def _draw_voxels(self, axes: Axes) -> None:
        if self._site.voxels:
            heights_m, bounds_m = read_voxel_heights(self._site.voxels)
            axes.imshow(heights_m.T, "Greys", origin="lower", extent=_extent(bounds_m))

    def _draw_rays(self, axes: Axes, rays: Path, track: pa.Table, frame: int, user_m: np.ndarray) -> None:
        """The table has no interaction points, so an indirect path shows as it leaves and as it arrives."""
        paths = oriented_rays(read_ray_table(rays), track).rays.rays
        for path in paths.filter(
            (pc.field("frame") == frame) & (pc.field("path") <= DRAWN_PATHS)
        ).to_pylist():
            station_m = np.array(self._stations[path["tx_set"], path["tx"]]["position_m"])
            if path["interactions"] == LINE_OF_SIGHT:
                axes.add_collection(LineCollection([[station_m[:2], user_m[:2]]], colors=HIT))
                continue
            stub_m = STUB_SHARE * np.linalg.norm(user_m - station_m)
            for start_m, end in ((station_m, "aod"), (user_m, "aoa")):
                tip_m = start_m + stub_m * unit_vector(path[f"{end}_zenith_deg"], path[f"{end}_azimuth_deg"])
                stub = LineCollection([[start_m[:2], tip_m[:2]]], colors=MISS, linestyles="--", linewidths=1)
                axes.add_collection(stub, autolim=not self._site.voxels)


def _draw_views(
    views: list[Axes],
    image: np.ndarray,
    class_map: np.ndarray,
    mask: np.ndarray,
    classes: list[str],
    extent_m: Extent | None,
) -> None:
    colours = np.vstack([(0.95, 0.95, 0.95, 1), colormaps["tab10"](np.arange(len(classes) - 1) % 10)])
    pictures = {"Cameras": image, "Segmentation": colours[class_map], "Dynamic mask": mask}
    for axes, (title, picture) in zip(views, pictures.items(), strict=True):
        axes.imshow(picture, "gray", extent=extent_m)
        axes.set_title(title)
    keys = [Patch(color=colours[index], label=classes[index]) for index in np.unique(class_map) if index]
    views[1].legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def _extent(bounds_m: ArrayLike) -> Extent:
    (left, bottom, _), (right, top, _) = np.asarray(bounds_m)
    return left, right, bottom, top


def _mark(axes: Axes, position_m: np.ndarray, marker: str) -> None:
    axes.plot(*position_m[:2], marker, color=DEVICE, fillstyle="none", markersize=11, clip_on=False)
