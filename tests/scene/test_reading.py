"""Every kind of geometry reaches the analysis, once and in world space."""

import bpy
import numpy as np
import pytest
from scene_builders import (
    LYING,
    TUMBLED,
    add,
    boards,
    chair,
    chair_boxes,
    mesh_of,
    points,
    press,
    raw_mesh,
    select,
    tilt,
    turned,
)

from upright_addon import UprightError
from upright_addon.scene import geometry
from upright_addon.scene.assets import find_assets
from upright_addon.scene.placement import place
from upright_addon.scene.splats import opaque


def arrays(obj):
    return find_assets([obj])[0].geometry.arrays()


def add_nodes(obj, node_type, input_name):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node = tree.nodes.new(node_type)
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], node.inputs[input_name])
    tree.links.new(node.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, node


def chair_points(count=6000):
    random = np.random.default_rng(0)
    vertices, triangles = arrays(obj := chair(rotation=(0, 0, 0)))
    bpy.data.objects.remove(obj)
    corners = vertices[triangles]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    chosen = corners[random.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nk,nkd->nd", random.dirichlet((1, 1, 1), count), chosen)


def test_modifiers_count():
    obj = chair(location=(1, 2, 3))
    obj.modifiers.new("Array", "ARRAY").count = 3
    np.testing.assert_allclose(arrays(obj)[0], points(obj), atol=1e-6)
    assert len(arrays(obj)[1]) == 3 * 72


def test_geometry_nodes_instances_of_a_hidden_source():
    source = chair("Source", (0, 0, 0), select=False, location=(9, 9, 9))
    source.hide_set(True)
    obj = add("Scatter", raw_mesh([(0, 0, 0), (0.5, 0, 0)]), LYING)
    tree, scatter = add_nodes(obj, "GeometryNodeInstanceOnPoints", "Points")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value = source
    tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
    assert len(arrays(obj)[1]) == 2 * 72
    assert press()["Scatter"].status == "TURNED"
    assert tilt(obj) < 0.05


def test_a_collection_instance():
    collection = bpy.data.collections.new("Chair")
    for part in boards(chair_boxes(), (0, 0, 0)):
        bpy.context.scene.collection.objects.unlink(part)
        collection.objects.link(part)
    obj = add("Instance", None, TUMBLED, instance_type="COLLECTION", instance_collection=collection)
    assert len(arrays(obj)[1]) == 72
    press()
    assert tilt(obj) < 0.05


@pytest.mark.parametrize("kind", ["curve", "text", "surface", "metaball"])
def test_curves_text_and_metaballs_count_once(kind):
    if kind == "metaball":
        bpy.ops.object.metaball_add(location=(1, 0, 0))
        bpy.ops.object.metaball_add(location=(2, 0, 1))
    elif kind == "surface":
        bpy.ops.surface.primitive_nurbs_surface_torus_add()
    else:
        (bpy.ops.object.text_add if kind == "text" else bpy.ops.curve.primitive_bezier_circle_add)()
        bpy.context.object.data.bevel_depth = 0.1
    obj = bpy.context.object
    vertices, triangles = arrays(obj)
    select(*bpy.data.objects)
    bpy.ops.object.convert(target="MESH")
    (converted,) = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    assert len(triangles) == len(converted.data.loop_triangles)
    np.testing.assert_allclose(vertices.max(axis=0), points(converted).max(axis=0), atol=1e-4)


def test_mirrored_faces_still_face_outward():
    vertices, triangles = arrays(chair(scale=(-1, 1, 1)))
    assert np.linalg.det(vertices[triangles]).sum() > 0


def test_an_asset_over_the_limit_is_refused_before_it_is_written_out(monkeypatch):
    monkeypatch.setattr(geometry, "MAX_ELEMENTS", 71)
    with pytest.raises(UprightError, match="more than 71"):
        arrays(chair())


@pytest.mark.parametrize("kind", ["vertices", "nodes", "pointcloud", "splats"])
def test_point_clouds_turn_by_their_transform_alone(kind):
    cloud = chair_points()
    haze = np.random.default_rng(1).uniform(-3, 3, (9000 if kind == "splats" else 0, 3))
    obj = add("Cloud", raw_mesh(np.concatenate([cloud, haze])), LYING)
    if kind == "splats":
        logits = np.where(np.arange(15000) < len(cloud), 3.0, -3.0)
        obj.data.attributes.new("opacity", "FLOAT", "POINT").data.foreach_set("value", logits)
    elif kind == "nodes":
        add_nodes(obj, "GeometryNodeMeshToPoints", "Mesh")
    elif kind == "pointcloud":
        if bpy.app.version < (4, 5):
            pytest.skip("this Blender cannot convert a mesh to a point cloud")
        bpy.ops.object.convert(target="POINTCLOUD")
    vertices, triangles = arrays(obj)
    assert (len(vertices), len(triangles)) == (len(cloud), 0)
    assert press(apply_rotation=True)["Cloud"].status == "TURNED"
    assert tilt(obj) < 1
    assert obj.data.attributes["position"].data[0].vector[:] == pytest.approx(cloud[0])


def test_two_clouds_on_the_origin_are_two_models():
    clouds = [add("Cloud", raw_mesh(chair_points(500) * scale)) for scale in (1, 1.5)]
    assert len(find_assets(clouds)) == 2


def test_specks_do_not_set_the_floor_height():
    speck = np.array([(0, 0, 0), (0.002,) * 3])
    specks = [speck + place for place in [(0, -3, 0), (1, 0.5, -3), (-2, 1, 2)]]
    obj = add("Scan", mesh_of([*chair_boxes(), *specks]), LYING)
    floor = points(obj)[:48, 2].min()
    press(placement="FLOOR")
    assert tilt(obj) < 0.05
    assert points(obj)[:48, 2].min() == pytest.approx(floor, abs=1e-4)


def test_opaque_splats():
    assert opaque(np.array([-4, 0.5, np.nan, 6, -0.1, np.inf])).tolist() == [0, 1, 0, 1, 0, 1]
    assert opaque(np.linspace(-9, -1, 101)).sum() == 11
    assert opaque(np.empty(0)).shape == (0,)


@pytest.mark.parametrize(
    ("outline", "squared"),
    [
        ([(-2, -1), (2, -1), (2, 1), (-2, 1)], True),
        (
            [(0, 5), (4, 0), (4, -0.5), (1, -4), (-1, -4), (-4, -0.5), (-4, 0), (0, -4), (0, 4)],
            True,
        ),  # an aircraft
        ([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 48)], False),
    ],
)
def test_squaring_the_heading(outline, squared):
    askew = np.array(turned((0, 0, 0.3)))[:3, :3]
    vertices = np.array([(*corner, z) for corner in outline for z in (0, 1)]) @ askew.T
    motion = place(np.identity(3), vertices, np.zeros(3), square_heading=True)
    np.testing.assert_allclose(motion[:3, :3], askew.T if squared else np.identity(3), atol=1e-5)
