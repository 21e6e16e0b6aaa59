"""Run by Blender's Python: saves a small room as FOLDER/<name>.blend, once for each `variant`."""

import math
import sys
from pathlib import Path

import bpy

FOLDER = Path(sys.argv[-1])
CORNERS = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)]
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TOUCH = f"open({str(FOLDER / 'ran')!r}, 'w').close()"
VARIANTS = []
variant = VARIANTS.append


def collection(name, parent=None):
    made = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(made)
    return made


def add(name, data=None, inside=None, **attributes):
    made = bpy.data.objects.new(name, data)
    (inside or bpy.context.scene.collection).objects.link(made)
    for key, value in attributes.items():
        setattr(made, key, value)
    return made


def box(name, inside, material="itu_metal", **attributes):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(CORNERS, [], FACES)
    mesh.materials.append(bpy.data.materials.new(material))
    return add(name, mesh, inside, **attributes)


def animate(owner, path, *values):
    for frame, value in enumerate(values, start=1):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def get(name):
    return bpy.data.objects[name]


def scatter(owner):
    """Geometry nodes replace the mesh with two marble cubes, 1 unit apart."""
    tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("MeshLine", "MeshCube", "SetMaterial", "InstanceOnPoints")
    line, cube, paint, place = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    line.inputs["Count"].default_value, cube.inputs["Size"].default_value = 2, (0.5, 0.5, 0.5)
    paint.inputs["Material"].default_value = bpy.data.materials.new("marble")
    tree.links.new(cube.outputs[0], paint.inputs[0])
    tree.links.new(paint.outputs[0], place.inputs["Instance"])
    tree.links.new(line.outputs[0], place.inputs["Points"])
    tree.links.new(place.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    owner.modifiers.new("scatter", "NODES").node_group = tree


def room():
    """A 10 m floor, and a cart that drives 1 m along x per frame."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 3, 64, 48
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    box("slab", collection("Floor"), "Concrete", scale=(10, 10, 0))
    cart = box("cart", collection("vehicle"))
    animate(cart, "location", (0, -2, 0), (1, -2, 0), (2, -2, 0))
    add("user", parent=cart, location=(0.5, 0, 1.5))
    add("bs1", location=(-4, 4, 3))
    add("cam1", bpy.data.cameras.new("cam1"), location=(0, 0, 8)).data.lens = 25
    return scene


@variant
def plain(scene):
    pass


@variant
def elaborate(scene):
    scene.unit_settings.scale_length, scene.render.fps = 0.5, 25
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = 240, 320, 50
    scene.render.pixel_aspect_x = 1.25
    camera = get("cam1")
    camera.location, camera.rotation_euler = (1, -4, 9), (0.4, 0.1, 0.3)
    camera.data.shift_x, camera.data.shift_y = 0.08, -0.05
    get("bs1").rotation_euler, get("bs1").hide_render = (0, math.pi / 2, math.pi / 6), True
    get("user").rotation_euler, get("user").hide_render = (0, math.pi / 2, 0), True
    animate(get("cart"), "rotation_euler", (0, 0, 0), (0, 0, math.pi / 2), (0, 0, 1.1 * math.pi))
    vehicles, tools = bpy.data.collections["vehicle"], collection("Machine Tool")
    box("mirrored", vehicles, parent=get("cart"), location=(0, 1, 0), scale=(-0.5, 0.5, 0.5))
    driven = box("driven", vehicles, location=(0, 0.5, 0))
    driven.driver_add("location", 0).driver.expression = "frame - 5"

    row = box("row", collection("unclassed", tools), location=(-3, 3, 0), hide_viewport=True)
    array = row.modifiers.new("array", "ARRAY")
    array.count, array.relative_offset_displace, array.show_viewport = 3, (2, 0, 0), False
    box("cutter", None, hide_render=True)
    box("excluded", collection("spare"))
    scene.view_layers[0].layer_collection.children["spare"].exclude = True
    cabinet = box("cabinet", tools, "Paint", location=(4, 0, 0))
    cabinet.data.materials.append(bpy.data.materials.new("ITU glass"))
    cabinet.data.polygons[5].material_index = 1
    pipe = bpy.data.curves.new("pipe", "CURVE")
    pipe.bevel_depth, line = 0.25, pipe.splines.new("POLY")
    line.points.add(1)
    line.points[1].co = (2, 0, 0, 1)
    add("pipe", pipe, tools, location=(-4, -4, 1))
    loose = box("loose", tools, location=(4, -4, 0)).data
    loose.clear_geometry()
    corners = [CORNERS[index] for face in FACES for index in face]
    loose.from_pydata(corners, [], [range(start, start + 4) for start in range(0, 24, 4)])

    asset = bpy.data.collections.new("bucket")
    box("pail", asset)
    placing = {"instance_type": "COLLECTION", "instance_collection": asset}
    add("own class", location=(3, 3, 0), **placing)
    animate(add("given class", None, vehicles, **placing), "location", (2, 0, 0), (2, 1, 0), (2, 1, 0))
    scatter(box("scattered", tools, "Paint", location=(-3, -2, 0)))

    # None of these may reach the masks.
    scene.world = bpy.data.worlds.new("sky")
    add("lamp", bpy.data.lights.new("lamp", "POINT"), location=(0, 0, 4)).data.shadow_soft_size = 1
    scene.view_settings.exposure, scene.render.use_motion_blur, scene.render.use_stamp = 2, True, True
    camera.data.dof.use_dof, camera.data.dof.aperture_fstop = True, 0.1
    scene.timeline_markers.new("cut", frame=1).camera = add("Camera", bpy.data.cameras.new("Camera"))


@variant
def thick_slabs(scene):
    get("slab").location.z, get("slab").scale.z = -0.5, 0.5
    box("roof", bpy.data.collections["Floor"], location=(0, 0, 9), scale=(10, 10, 2))


@variant
def scripted(scene):
    text = bpy.data.texts.new("start.py")
    text.write(TOUCH)
    text.use_module = scene.render.use_freestyle = True
    freestyle = scene.view_layers[0].freestyle_settings
    freestyle.mode, freestyle.modules.new().script = "SCRIPT", text


@variant
def python_driver(scene):
    get("slab").driver_add("location", 0).driver.expression = f"{TOUCH} or 0"


@variant
def no_user(scene):
    get("user").name = "antenna"


@variant
def copied_station(scene):
    add("bs1")


@variant
def moving_camera(scene):
    get("cam1").parent = get("cart")


@variant
def orthographic(scene):
    get("cam1").data.type = "ORTHO"


@variant
def tilting_user(scene):
    animate(get("cart"), "rotation_euler", (0, 0, 0), (0.1, 0, 0))


@variant
def faulty_objects(scene):
    box("stray", None)
    box("painted", collection("bucket"), "Blue")
    bpy.data.collections["Floor"].objects.link(get("cart"))


@variant
def deforming(scene):
    get("cart").modifiers.new("wave", "WAVE").speed = 0.5


@variant
def growing(scene):
    animate(get("slab"), "scale", (10, 10, 1), (11, 10, 1))


@variant
def vanishing(scene):
    animate(get("slab"), "hide_render", False, False, True)


@variant
def unbaked(scene):
    bpy.context.view_layer.objects.active = get("cart")
    bpy.ops.rigidbody.object_add()


@variant
def missing_library(scene):
    library = FOLDER / "gone.blend"
    bpy.data.libraries.write(str(library), {bpy.data.collections.new("shelves")}, fake_user=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.collections = ["shelves"]
    scene.collection.children.link(linked.collections[0])
    library.unlink()


@variant
def missing_texture(scene):
    image = bpy.data.images.new("rust", 1, 1)
    image.source, image.filepath = "FILE", "//rust.png"
    get("cart").data.materials[0].node_tree.nodes.new("ShaderNodeTexImage").image = image


@variant
def two_rates(scene):
    other = scene.copy()
    other.name, other.render.fps, other.use_fake_user = "Faster", 60, True


for change in VARIANTS:
    change(room())
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{change.__name__}.blend"))
