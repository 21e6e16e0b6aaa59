"""A trajectory's geometry and antennas as the .object and .txrx files that Wireless InSite opens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Body, Scene
from pipeline_lib.progress import progress

Lines = Iterable[str]
# With `terrain`, InSite would add the height of the ground to every z.
REFERENCE = ("cartesian", "longitude 0.0", "latitude 0.0", "visible no", "sealevel")
COLOUR = (
    *(f"{light} 0.6 0.6 0.6 1.0" for light in ("ambient", "diffuse", "specular")),
    "emission 0.0 0.0 0.0 0.0",
    "shininess 50.0",
)
NO_SCATTERING = (
    "diffuse_scattering_model none",
    "fields_diffusively_scattered 0.0",
    "cross_polarized_power 0.4",
    "directive_alpha 4",
    "directive_beta 4",
    "directive_lambda 1.0",
    "subdivide_facets yes",
    "reflection_coefficient_options do_not_use",
)
# Never turned: the arrays' orientations are applied to the paths afterwards.
PATTERN = ("antenna 0", "waveform 0", "rotation_x 0.0", "rotation_y 0.0", "rotation_z 0.0")


@dataclass(frozen=True)
class Slab:
    permittivity: float  # relative
    conductivity_s_per_m: float
    thickness_m: float


def export_scene(scene: Scene, site: SiteDescription, slabs: Mapping[str, Slab], folder: Path) -> None:
    """Write `fixed.object`, and per frame `run<frame>/moving.object` and `run<frame>/site.txrx`."""
    stations = list(_station_sets(site))
    with atomic_path(folder) as partial:
        _write(partial / "fixed.object", _object("fixed", scene.fixed, 0, slabs))
        for step, frame in enumerate(progress(scene.frames, "frames")):
            run = partial / f"run{frame:05d}"
            if scene.moving:
                _write(run / "moving.object", _object("moving", scene.moving, step, slabs))
            user = _points("user", site.traced_rx_set, [scene.user_position_m[step]], transmits=False)
            _write(run / "site.txrx", [*stations, *user])


def _station_sets(site: SiteDescription) -> Iterator[str]:
    stations = sorted(site.base_stations, key=lambda station: station.tx)
    for tx_set in sorted({station.tx_set for station in stations}):
        members = [station for station in stations if station.tx_set == tx_set]
        if members[-1].tx != len(members):
            cause = f"`tx` skips a number in tx_set {tx_set}, which InSite cannot"
            raise InputError(f"base station {members[-1].name}", cause, "Number each set's stations from 1")
        positions_m = [station.position_m for station in members if station.position_m]
        yield from _points(" ".join(station.name for station in members), tx_set, positions_m, transmits=True)


def _points(name: str, number: int, positions_m: Sequence[Iterable[float]], transmits: bool) -> Lines:
    pattern = _block("pattern", PATTERN)
    if transmits:
        role = ["is_transmitter yes", "is_receiver no", *_block("transmitter", pattern, ["power 0.0"])]
    else:
        role = ["is_transmitter no", "is_receiver yes", *_block("receiver", pattern, ["NoiseFigure 3.0"])]
    location = _block("location", _block("reference", REFERENCE), _vertices(positions_m))
    return _block(
        "points", [f"project_id {number}", "active"], location, ["generate_p2p yes"], role, name=name
    )


def _object(name: str, bodies: Sequence[Body], step: int, slabs: Mapping[str, Slab]) -> Iterator[str]:
    numbers = {material: number for number, material in enumerate(sorted({body.material for body in bodies}))}
    materials = (_material(material, number, slabs[material]) for material, number in numbers.items())
    groups = (_group(body, step, numbers[body.material]) for body in bodies)
    yield "Format type:keyword version: 1.1.0"
    yield from _block("object", _block("reference", REFERENCE), *materials, *groups, name=name)


def _material(name: str, number: int, slab: Slab) -> Lines:
    layer = [
        f"conductivity {slab.conductivity_s_per_m:.6e}",
        f"permittivity {slab.permittivity:.6f}",
        "roughness 0.0",
        f"thickness {slab.thickness_m:.6e}",
    ]
    head = [f"Material {number}", "LayeredDielectric", *_block("Color", COLOUR), *NO_SCATTERING, "nLayers 1"]
    return _block("Material", head, _block("DielectricLayer", layer), name=name)


def _group(body: Body, step: int, material: int) -> Iterator[str]:
    # Two-sided, as in Sionna RT: a hall is met from inside.
    head = ["double_sided", f"Material {material}"]
    corners_m = body.vertices_at(step)[body.triangles]
    faces = (line for face_m in corners_m for line in _block("face", head, _vertices(face_m.tolist())))
    structure = _block("structure", _block("sub_structure", faces), name=body.name)
    yield from _block("structure_group", structure, name=body.name)


def _vertices(points_m: Sequence[Iterable[float]]) -> Lines:
    return [f"nVertices {len(points_m)}", *("{:.6f} {:.6f} {:.6f}".format(*point_m) for point_m in points_m)]


def _block(tag: str, *parts: Lines, name: str = "") -> Iterator[str]:
    yield f"begin_<{tag}> {' '.join(name.split())}"
    for part in parts:
        yield from part
    yield f"end_<{tag}>"


def _write(path: Path, lines: Lines) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="ascii", errors="replace", newline="\r\n") as file:
        file.writelines(f"{line}\n" for line in lines)
