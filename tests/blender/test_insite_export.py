from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.scene_export import Slab, export_scene
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.scene import merged_mesh
from pipeline_lib.simulation.blender.conventions import RADIO_MATERIALS
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.settings import Factory

FACTORY = Factory(frames=3)
SCENE, SITE = factory_scene(FACTORY, 0), factory_description(FACTORY)
SLABS = {"concrete": Slab(5.24, 0.6, 0.2), "metal": Slab(1, 1e7, 0.2)}


@dataclass
class Block:
    tag: str
    name: str = ""
    rows: list = field(default_factory=list)
    blocks: list = field(default_factory=list)

    def every(self, tag):
        return [
            found for block in self.blocks for found in ([block] if block.tag == tag else block.every(tag))
        ]

    def value(self, key):
        (value,) = [row[1] for row in self.rows if row[0] == key]
        return value

    def points(self):
        return np.array(self.rows[-int(self.value("nVertices")) :], float)

    def keys(self):
        own = {(self.tag, row[0]) for row in self.rows if row[0][0].isalpha()}
        return own.union(*(block.keys() for block in self.blocks))


def parse(path):
    opened = [Block("file")]
    for line in path.read_text("ascii").splitlines():
        word, _, rest = line.partition(" ")
        if word.startswith("begin_<"):
            opened.append(Block(word[7:-1], rest))
            opened[-2].blocks.append(opened[-1])
        elif word.startswith("end_<"):
            assert opened.pop().tag == word[5:-1]
        else:
            opened[-1].rows.append(line.split())
    (root,) = opened
    return root


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "000"
    export_scene(SCENE, SITE, SLABS, folder)
    return folder


@pytest.mark.parametrize(("name", "bodies"), [("fixed", SCENE.fixed), ("run00002/moving", SCENE.moving)])
def test_objects_hold_every_triangle_and_its_material(exported, name, bodies):
    file = parse(exported / f"{name}.object")
    vertices_m, triangles = merged_mesh(bodies, 2)
    np.testing.assert_allclose(
        [face.points() for face in file.every("face")], vertices_m[triangles], atol=1e-6
    )
    layers = {one.value("Material"): one.every("DielectricLayer")[0] for one in file.every("Material")}
    for group, body in zip(file.every("structure_group"), bodies, strict=True):
        (number,) = {face.value("Material") for face in group.every("face")}
        assert group.name == body.name
        assert float(layers[number].value("permittivity")) == SLABS[body.material].permittivity


def test_txrx_holds_the_stations_and_that_frames_user(exported):
    sets = parse(exported / "run00001/site.txrx").every("points")
    roles = [tuple(map(one.value, ("project_id", "is_transmitter", "is_receiver"))) for one in sets]
    assert roles == [("1", "yes", "no"), ("2", "yes", "no"), ("3", "no", "yes")]
    expected_m = [*(station.position_m for station in SITE.base_stations), SCENE.user_position_m[1]]
    np.testing.assert_allclose([one.every("location")[0].points()[0] for one in sets], expected_m, atol=1e-6)


def test_txrx_uses_the_keys_of_a_real_file(exported, real_data):
    real = parse(real_data / "insite/chicago/insite.txrx").keys()
    assert parse(exported / "run00000/site.txrx").keys() - real == {("reference", "sealevel")}


def test_a_name_cannot_break_the_file(tmp_path):
    body = replace(SCENE.fixed[0], name="Träger\nend_<object>")
    export_scene(replace(SCENE, bodies=(body,)), SITE, SLABS, tmp_path / "out")
    assert parse(tmp_path / "out/fixed.object").every("structure")[0].name == "Tr?ger end_<object>"


def test_a_gap_in_a_set_is_refused(tmp_path):
    site = SITE.model_copy(
        update={"base_stations": (BaseStation(name="a", tx_set=1, tx=2, position_m=(1, 1, 1)),)}
    )
    with pytest.raises(InputError, match="skips a number"):
        export_scene(SCENE, site, SLABS, tmp_path / "out")


def test_slabs_follow_itu_r_p2040():
    from pipeline_lib.simulation.slabs import material_slabs

    scene = replace(SCENE, bodies=tuple(replace(SCENE.fixed[0], material=name) for name in RADIO_MATERIALS))
    with pytest.raises(InputError, match="floorboard"):
        material_slabs(scene, 28e9)
    slabs = material_slabs(
        replace(scene, bodies=tuple(b for b in scene.bodies if b.material != "floorboard")), 28e9
    )
    assert slabs["concrete"].permittivity == pytest.approx(5.24)
    assert slabs["concrete"].conductivity_s_per_m == pytest.approx(0.0462 * 28**0.7822)
