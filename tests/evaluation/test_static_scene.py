import numpy as np
import pytest

from pipeline_lib.evaluation.static_scene import write_static_blockage, write_static_rays
from pipeline_lib.evaluation.truth import STATIC_BLOCKAGE
from pipeline_lib.formats.parquet import read_table
from pipeline_lib.formats.ray_table import LINE_OF_SIGHT, read_ray_table
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.models.settings import Model
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.settings import Factory, Tracing

FACTORY = Factory(seed=3)
SITE = factory_description(FACTORY)
TRACING = Tracing(max_interactions=1, rays_per_station=100)


@pytest.fixture(scope="module")
def scene():
    whole = factory_scene(FACTORY, 0)
    position_m = whole.user_position_m[::12]
    return Scene(whole.bodies, np.arange(len(position_m)), position_m, whole.user_heading_deg[::12])


def test_the_ray_caster_and_the_tracer_agree_on_what_fixed_objects_block(scene, tmp_path):
    write_static_rays(scene, SITE, TRACING, Model(window=1, horizon=0), tmp_path / "rays")
    write_static_blockage(scene, SITE, tmp_path / "blockage")
    paths = read_ray_table(tmp_path / "rays").rays.to_pylist()
    direct = {(path["frame"], path["tx_set"]) for path in paths if path["interactions"] == LINE_OF_SIGHT}
    links = read_table(tmp_path / "blockage", STATIC_BLOCKAGE).to_pylist()
    assert direct == {(link["frame"], link["tx_set"]) for link in links if not link["blocked"]}
    assert 0 < len(direct) < len(links)


def test_the_oracle_does_not_know_where_the_user_will_really_be(scene, tmp_path):
    write_static_rays(scene, SITE, TRACING, Model(window=3, horizon=4), tmp_path / "rays")
    link = read_ray_table(tmp_path / "rays").links.to_pylist()[2 * 10]
    first_m, last_m = scene.user_position_m[[4, 6]]
    assert link["frame"] == 10
    assert [link[f"rx_{axis}_m"] for axis in "xyz"] == pytest.approx(last_m + 2 * (last_m - first_m))
