"""The button's promises: placement, undo, a second press, bad input and the options."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from scene_builders import (
    LYING,
    QUARTER,
    TUMBLED,
    add,
    boards,
    chair,
    chair_boxes,
    mesh_of,
    points,
    poses,
    press,
    raw_mesh,
    select,
    tilt,
    turned,
    world,
)

import upright_addon
from upright_addon.scene.assets import find_assets


@pytest.mark.parametrize("method", ["BEST", "PAPER"])
@pytest.mark.parametrize("rotation", [LYING, (0, -QUARTER, 0.3), TUMBLED])
def test_turns_by_the_smallest_rotation_and_agrees_with_find_upright(method, rotation):
    obj = chair(rotation=rotation)
    before, start = world(obj), tilt(obj)
    up = upright_addon.find_upright(*find_assets([obj])[0].geometry.arrays(), method=method.lower()).up
    assert press(method=method)["Chair"].status == "TURNED"
    change = (world(obj) @ np.linalg.inv(before))[:3, :3]
    assert tilt(obj) < 0.05
    np.testing.assert_allclose(change @ up, (0, 0, 1), atol=1e-3)
    assert np.degrees(np.arccos((np.trace(change) - 1) / 2)) == pytest.approx(start, abs=0.05)


def test_a_wrong_axis_import_turns_exactly_about_its_origin():
    obj = chair(location=(3, 4, 5))
    press()
    assert tuple(obj.rotation_euler) == (0, 0, 0)
    assert tuple(obj.location) == (3, 4, 5)


@pytest.mark.parametrize("placement", ["AUTO", "FLOOR", "GROUND", "ORIGIN"])
def test_placement_with_the_origin_off_the_base(placement):
    obj = add("Chair", mesh_of(np.array(chair_boxes()) + np.array([2, 0, 1])), TUMBLED, location=(1, 2, 3))
    before = points(obj)
    press(placement=placement)
    after = points(obj)
    floor = {"GROUND": 0, "ORIGIN": 4}.get(placement, before[:, 2].min())
    assert after[:, 2].min() == pytest.approx(floor, abs=1e-3)
    if placement == "ORIGIN":
        assert tuple(obj.location) == (1, 2, 3)
    else:
        centres = [(p.min(axis=0) + p.max(axis=0))[:2] for p in (before, after)]
        np.testing.assert_allclose(*centres, atol=1e-4)


@pytest.mark.parametrize(("square", "heading"), [(False, 0.4), (True, 0.0)])
def test_heading_is_kept_unless_squared(square, heading):
    obj = chair(rotation=(QUARTER, 0, 0.4))
    press(square_heading=square)
    np.testing.assert_allclose(obj.rotation_euler, (0, 0, heading), atol=1e-3)


def test_an_upright_object_is_not_touched_whatever_the_options():
    chair(rotation=(0, 0, 0.4), location=(0, 0, 2))
    before = poses()
    assert press(placement="GROUND", square_heading=True, apply_rotation=True)["Chair"].status == "UPRIGHT"
    assert poses() == before


def test_one_undo_restores_everything():
    for index in range(3):
        chair(rotation=TUMBLED, location=(3 * index, 0, 0))
    before, vertices = poses(), points(*bpy.data.objects)
    bpy.ops.ed.undo_push()
    bpy.ops.object.auto_upright("EXEC_DEFAULT", True, apply_rotation=True)
    assert poses() != before
    bpy.ops.ed.undo()
    assert poses() == before
    np.testing.assert_array_equal(points(*bpy.data.objects), vertices)
    assert not bpy.context.scene.auto_upright.results


@pytest.mark.parametrize("options", [{}, {"apply_rotation": True}, {"turn_unsure": True}])
def test_a_second_press_changes_nothing(options, analyses):
    chair(rotation=TUMBLED)
    add("Crate", mesh_of([((0, 0, 0), (1, 1.1, 1.2))]), TUMBLED, location=(5, 0, 0))
    press(**options)
    before = poses()
    assert press(**options)["Chair"].status == "UPRIGHT"
    assert poses() == before
    assert len(analyses) == 2


def test_a_press_after_the_mesh_itself_was_tipped_over():
    obj = chair()
    press()
    obj.data.transform(turned(LYING))
    obj.data.update()
    assert press()["Chair"].status == "TURNED"
    assert tilt(obj, (0, -1, 0)) < 0.05


def test_the_rest_of_the_scene_is_as_it_was():
    obj, bystander = chair(), chair("Bystander", select=False, location=(3, 0, 0))
    bpy.context.scene.cursor.location = (1, 2, 3)
    bpy.data.materials.new("Orphan")

    def state():
        context = bpy.context
        users = {
            block: (block.users, len(block.keys())) for block in bpy.data.user_map() if block != context.scene
        }
        vertices = [tuple(vertex.co) for vertex in obj.data.vertices]
        view = (context.selected_objects, context.active_object, context.mode, context.scene.frame_current)
        return users, vertices, view, tuple(context.scene.cursor.location), world(bystander).tolist()

    before = state()
    assert press()["Chair"].status == "TURNED"
    assert state() == before


def test_the_active_object_stands_in_for_an_empty_selection():
    obj = chair()
    obj.select_set(False)
    press()
    assert tilt(obj) < 0.05


def test_greyed_out_with_a_reason():
    with pytest.raises(RuntimeError, match="Select the models"):
        bpy.ops.object.auto_upright()
    chair()
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Switch to Object Mode"):
        bpy.ops.object.auto_upright()


def test_bad_input_is_named_and_the_rest_is_fixed(capfd):
    bad = {
        "Blank": (raw_mesh([]), {}),
        "Wire": (raw_mesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)], edges=[(0, 1), (1, 2), (2, 3)]), {}),
        "Line": (raw_mesh([(0, 0, 0), (1, 1, 1), (2, 2, 2)], [(0, 1, 2)]), {}),
        "NaN": (raw_mesh([(np.nan,) * 3] * 3, [(0, 1, 2)]), {}),
        "Squashed": (mesh_of(chair_boxes()), {"scale": (0, 0, 0)}),
        "Flattened": (mesh_of(chair_boxes()), {"scale": (1, 0, 1)}),
    }
    for index, (name, (mesh, properties)) in enumerate(bad.items()):
        add(name, mesh, TUMBLED, location=(5 + 5 * index, 0, 0), **properties)
    add("Camera", bpy.data.cameras.new("Camera"), TUMBLED)
    good = chair()
    before = poses()
    results = press()
    assert tilt(good) < 0.05
    assert set(results) == {*bad, "Chair"}
    assert {**poses(), "Chair": None} == {**before, "Chair": None}
    assert all(results[name].status == "SKIPPED" and results[name].note for name in bad)
    assert results["Squashed"].note == "its scale is zero"
    assert results["Wire"].note == "it has no visible faces or points"


def test_a_lone_camera_is_told_why():
    add("Camera", bpy.data.cameras.new("Camera"))
    assert press()["Camera"].note == "it has no visible faces or points"


def test_check_only_moves_nothing_and_lists_the_doubtful_first():
    chair("Standing", (0, 0, 0))
    fallen = chair("Fallen", location=(3, 0, 0))
    chair("Locked", location=(6, 0, 0), lock_rotation=(True,) * 3)
    before = poses()
    results = press(check_only=True)
    assert poses() == before
    assert [(name, result.status) for name, result in results.items()] == [
        ("Locked", "SKIPPED"),
        ("Fallen", "NEEDS_TURN"),
        ("Standing", "UPRIGHT"),
    ]
    bpy.ops.object.auto_upright_select(status="NEEDS_TURN")
    assert bpy.context.selected_objects == [fallen]
    assert press()["Fallen"].status == "TURNED"


def test_a_leaning_object_among_upright_ones_is_unsure_until_the_user_insists():
    for index in range(6):
        chair(rotation=(0, 0, index), location=(3 * index, 0, 0))
    leaning = chair("Leaning", (0.3, 0, 0), location=(0, 3, 0))
    everything, before = list(bpy.data.objects), poses()
    assert press()["Leaning"].status == "UNSURE"
    assert poses() == before
    bpy.ops.object.auto_upright_select()
    assert bpy.context.selected_objects == [leaning]
    select(*everything)
    assert press(turn_unsure=True)["Leaning"].status == "TURNED"
    assert tilt(leaning) < 0.05


def test_choosing_a_row_selects_its_whole_asset():
    parts, other = boards(chair_boxes()), chair(location=(4, 0, 0))
    press()
    run = bpy.context.scene.auto_upright
    run.active_row = 1 - run.results.find(other.name)
    assert set(bpy.context.selected_objects) == set(parts)
    assert run.results[run.active_row].parts == len(parts)


def test_a_listed_object_can_be_deleted_without_a_trace():
    chair()
    press()
    bpy.ops.object.delete()
    assert not bpy.data.objects
    assert bpy.ops.object.auto_upright_select(status="TURNED") == {"CANCELLED"}


def test_copies_are_analysed_once(analyses):
    random = np.random.default_rng(0)
    meshes = [mesh_of(chair_boxes()), mesh_of(chair_boxes(0.5, 0.4))]
    copies = []
    for index in range(20):
        scale = np.array([1 if index % 3 else -1, 1, 1]) * random.uniform(0.5, 2)
        mesh = meshes[index % 2] if index < 10 else meshes[index % 2].copy()
        copies.append(add("Copy", mesh, random.uniform(1, 2, 3), location=(5 * index, 0, 0), scale=scale))
    press()
    assert len(analyses) == 2
    assert max(tilt(copy) for copy in copies) < 0.05


def test_disabling_leaves_nothing_behind_and_enabling_works_again():
    upright_addon.unregister()
    assert not [name for name in dir(bpy.types) if "auto_upright" in name.lower()]
    assert not hasattr(bpy.context.scene, "auto_upright")
    drawers = bpy.types.VIEW3D_MT_object._dyn_ui_initialize()
    assert not [draw for draw in drawers if "upright" in draw.__module__]
    upright_addon.register()
    chair()
    assert press()["Chair"].status == "TURNED"


def test_enabling_loads_none_of_the_analysis():
    script = (
        "import sys, bpy, upright_addon; upright_addon.register();"
        "print([m for m in sys.modules if m.startswith('upright_addon.') and '.ui' not in m])"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "['upright_addon.errors']" in output
