"""The rooms of make_files.py, whose geometry is known beforehand."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.simulation.blender.inside.transforms import orientations_deg, rigid_part
from pipeline_lib.simulation.blender.render import render_blend
from tests.blender.masks import both_masks

# The highest mask values are the hardest to keep exact.
MANY_CLASSES = ("floor", "bucket", *(f"unused_{n}" for n in range(251)), "machine_tool", "vehicle")


@pytest.fixture(scope="module")
def elaborate(lay_out):
    """Its unit is half a metre."""
    return lay_out("elaborate", MANY_CLASSES, materials={"machine_tool": "wood"})


def named(scene, name):
    (body,) = [body for body in scene.bodies if body.name == name]
    return body


def extent_m(body, step=0):
    return np.array([body.vertices_at(step).min(axis=0), body.vertices_at(step).max(axis=0)])


def test_bodies_are_what_a_render_shows(elaborate):
    found = [
        (body.name, body.class_name, body.material, body.poses is not None) for body in elaborate[0].bodies
    ]
    assert found == [
        ("cabinet", "machine_tool", "wood", False),
        ("cabinet", "machine_tool", "glass", False),
        ("cart", "vehicle", "metal", True),
        ("driven", "vehicle", "metal", True),
        ("given class/pail", "vehicle", "metal", True),
        ("loose", "machine_tool", "metal", False),
        ("mirrored", "vehicle", "metal", True),
        ("own class/pail", "bucket", "metal", False),
        ("pipe", "machine_tool", "wood", False),
        ("row", "machine_tool", "metal", False),
        *[("scattered", "machine_tool", "marble", False)] * 2,
        ("slab", "floor", "concrete", False),
    ]


@pytest.mark.parametrize(
    ("name", "step", "extent"),
    [
        ("row", 0, [(-3.5, 2.5, 0), (1.5, 3.5, 1)]),
        ("own class/pail", 0, [(2.5, 2.5, 0), (3.5, 3.5, 1)]),
        ("given class/pail", 2, [(1.5, 0.5, 0), (2.5, 1.5, 1)]),
        ("driven", 2, [(-2.5, 0, 0), (-1.5, 1, 1)]),
        ("mirrored", 1, [(-0.25, -2.25, 0), (0.25, -1.75, 0.5)]),
    ],
)
def test_modifiers_instances_drivers_and_parents(elaborate, name, step, extent):
    np.testing.assert_allclose(extent_m(named(elaborate[0], name), step), np.divide(extent, 2), atol=1e-5)


def test_a_mirrored_body_has_rigid_poses_and_outward_faces(elaborate):
    body = named(elaborate[0], "mirrored")
    np.testing.assert_allclose(np.linalg.det(body.poses), 1)
    assert np.linalg.det(body.vertices_at(1)[body.triangles]).sum() / 6 == pytest.approx(0.25**3, rel=1e-4)


def test_loose_faces_are_joined(elaborate):
    assert len(named(elaborate[0], "loose").vertices_m) == 8


def test_devices(elaborate):
    scene, site, _ = elaborate
    np.testing.assert_allclose(scene.user_position_m[:2], [(0.25, -1, 0.75), (0.5, -0.75, 0.75)], atol=1e-5)
    np.testing.assert_allclose(scene.user_heading_deg, [0, 90, 198], atol=1e-3)
    assert site.user_orientation_deg == (0, 90, 0)
    assert (site.base_stations[0].position_m, site.base_stations[0].orientation_deg) == (
        (-2, 2, 1.5),
        (30, 90, 0),
    )
    assert [(camera.name, camera.calibration.size_px) for camera in site.cameras] == [("cam1", (120, 160))]
    assert site.frame_rate_hz == 25
    assert site.bounds_m == ((-2.5, -2.5, 0), (2.5, 2.5, 5))


def test_masks_agree_with_the_ray_caster(elaborate, tmp_path):
    blender, builtin = both_masks(*elaborate, tmp_path)
    assert np.unique(blender).tolist() == [0, 1, 253, 254]
    assert np.mean(blender != builtin) < 0.001


def test_bounds_run_from_floor_to_ceiling_and_frames_keep_their_numbers(lay_out):
    scene, site, _ = lay_out("thick_slabs", trajectories={"late": {"frames": (2, 3)}})
    assert site.bounds_m == ((-5, -5, 0), (5, 5, 9))
    assert scene.frames.tolist() == [2, 3]
    assert scene.user_position_m[:, 0].tolist() == [1.5, 2.5]


def test_embedded_scripts_never_run(lay_out, rooms, tmp_path):
    render_blend(*lay_out("scripted"), "000", tmp_path)
    with pytest.raises(InputError, match="Python drivers, which are never run, control `slab`"):
        lay_out("python_driver")
    assert not (rooms / "ran").exists()

    # Both do run in a Blender that trusts the file.
    trusting = """import bpy, pathlib, sys
for name in ("scripted", "python_driver"):
    bpy.ops.wm.open_mainfile(filepath=str(pathlib.Path(f"{name}.blend").absolute()), use_scripts=True)
    pathlib.Path("ran").unlink()"""
    subprocess.run([sys.executable, "-c", trusting], cwd=rooms, check=True)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("no_user", {}, "has no user. Add an Empty named `user`"),
        ("copied_station", {}, "`bs1` and `bs1.001` name the same base station"),
        ("moving_camera", {}, "`cam1` moves"),
        ("orthographic", {}, "not a perspective camera"),
        ("tilting_user", {}, "`user` pitches or rolls"),
        (
            "faulty_objects",
            {},
            "(?s)`floor`, `vehicle`: `cart`.*no radio material: `painted`.*no class: `stray`",
        ),
        ("deforming", {}, "`cart` changes its shape"),
        ("growing", {}, "`slab` changes its shape or size"),
        ("vanishing", {}, "`slab` appears or disappears at frame 3"),
        ("unbaked", {}, "not baked"),
        ("missing_library", {}, "links to `gone.blend`, `shelves`"),
        (
            "two_rates",
            {"trajectories": {"a": {}, "b": {"scene": "Faster"}}},
            "a and b differ in frame_rate_hz",
        ),
        ("plain", {"trajectories": {"a": {"scene": "Hall"}}}, "no scene named `Hall`. Choose from `Scene`"),
        ("plain", {"trajectories": {"a": {"frames": (1, 9)}}}, "runs from frame 1 to 3"),
        ("plain", {"materials": {"wall": "brick"}}, "`wall`, which is not a class"),
    ],
)
def test_refusals_name_the_cause(lay_out, name, settings, message):
    with pytest.raises(InputError, match=message):
        lay_out(name, **settings)


def test_a_cut_off_file_is_refused(lay_out, rooms):
    whole = (rooms / "plain.blend").read_bytes()
    (rooms / "cut.blend").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="cannot open it"):
        lay_out("cut")


def test_a_missing_texture_stops_rendering(lay_out, tmp_path):
    with pytest.raises(InputError, match=r"rust\.png` are not found"):
        render_blend(*lay_out("missing_texture"), "000", tmp_path)
    assert not list(tmp_path.iterdir())


ANGLES_DEG = st.tuples(*[st.floats(-180, 180) | st.sampled_from([-90.0, 90.0])] * 3)
SCALES = st.tuples(*[st.floats(0.01, 100)] * 3)


def matrices(angles_deg, scale):
    found = np.tile(np.eye(4), (len(angles_deg), 1, 1))
    found[:, :3, :3] = rotation(angles_deg) * scale
    return found


@given(ANGLES_DEG, SCALES)
def test_angles_give_the_rotation_back(angles_deg, scale):
    found_deg = orientations_deg(matrices([angles_deg], scale))
    np.testing.assert_allclose(rotation(found_deg[0]), rotation(angles_deg), atol=3e-5)


@given(ANGLES_DEG, ANGLES_DEG, SCALES, st.sampled_from([(1, 1, 1), (1, -1, 1), (-1, -1, -1), (1, 1, 0)]))
def test_a_constant_scale_is_left_over_the_same_in_every_frame(first_deg, second_deg, scale, signs):
    scaled = matrices([first_deg, second_deg], np.multiply(scale, signs))
    poses = rigid_part(scaled)
    np.testing.assert_allclose(np.linalg.det(poses), 1)
    np.testing.assert_allclose(*np.linalg.inv(poses) @ scaled, atol=1e-6)
