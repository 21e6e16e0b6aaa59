"""The factory, saved by `beamsight template` and read back."""

import shutil

import numpy as np
import pytest
import yaml

from pipeline_lib.cli import main
from pipeline_lib.config import Config
from pipeline_lib.formats.images import read_image
from pipeline_lib.sensing.stitching import Stitcher
from pipeline_lib.simulation.blender.lay_out import lay_out_blend
from pipeline_lib.simulation.blender.requirements import check_blender
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.scenes_folder import open_scene
from pipeline_lib.simulation.settings import Factory
from tests.blender.masks import both_masks

FACTORY = Factory(seed=4, trajectories=2, frames=3, camera_px=64)
OPTIONS = ["--seed", "4", "--trajectories", "2", "--frames", "3", "--camera-px", "64"]


@pytest.fixture(params=["launcher", "blender"])
def program(request):
    if request.param == "launcher":
        return str(request.getfixturevalue("launcher"))
    return shutil.which("blender") or pytest.skip("needs a `blender` program on the PATH")


def test_round_trip(program, tmp_path, capsys):
    assert main(["template", str(tmp_path / "factory.blend"), *OPTIONS, "--program", program]) == 0
    config = Config(**yaml.safe_load(capsys.readouterr().out))
    blend = config.sites["target"].blend
    check_blender(blend)
    lay_out_blend(blend, config.segmentation.classes, tmp_path / "scenes")

    for index, name in enumerate(blend.trajectory_names()):
        scene, site = open_scene(tmp_path / "scenes", name)
        assert_same_scene(scene, factory_scene(FACTORY, index), f" in {name}")
    original = factory_description(FACTORY)
    differing = {"simulated_by", "camera_grid"}
    assert site.model_dump(exclude=differing) == original.model_dump(exclude=differing)

    blender, builtin = both_masks(scene, site, blend, tmp_path / "take #1 {a}")
    assert len(np.unique(blender)) == len(site.mask_values)
    assert np.mean(blender != builtin) < 1e-4  # a tenth of what moves in these frames

    # Projected on the floor, the frames give the same view as the factory's tiles.
    files = {
        camera.name: tmp_path / f"take #1 {{a}}/blender/images/{camera.name}/00002.png"
        for camera in site.cameras
    }
    sizes = dict.fromkeys(files, (64, 64))
    projected, tiled = (Stitcher(description, sizes, "").read(files) for description in (site, original))
    np.testing.assert_array_equal(projected, tiled)
    assert any((read_image(file) != read_image(file.with_stem("00000"))).any() for file in files.values())


def assert_same_scene(found, expected, suffix):
    np.testing.assert_array_equal(found.frames, expected.frames)
    np.testing.assert_allclose(found.user_position_m, expected.user_position_m, atol=1e-4)
    np.testing.assert_allclose(
        (found.user_heading_deg - expected.user_heading_deg + 180) % 360, 180, atol=1e-3
    )
    bodies = {body.name.removesuffix(suffix): body for body in found.bodies}
    assert len(bodies) == len(expected.bodies)
    for body in expected.bodies:
        read = bodies[body.name]
        assert (read.class_name, read.material) == (body.class_name, body.material)
        np.testing.assert_allclose(read.colour, body.colour, atol=1e-3)
        for step in range(len(expected.frames)):
            corners_m = (one.vertices_at(step)[one.triangles] for one in (read, body))
            np.testing.assert_allclose(*corners_m, atol=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mine.blend"], "is there already"),
        (["factory"], "does not end in .blend"),
        (["new.blend", "--frames", "1"], "frames"),
        (["new.blend", "--program", "no-such-blender"], "is not a program"),
        (["new.blend", "--program", "false"], "Blender stopped with status 1"),
    ],
)
def test_refusals_leave_the_folder_alone(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.blend").write_text("mine")
    assert main(["template", *words]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
