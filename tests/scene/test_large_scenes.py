"""What keeps large scenes quick must not change the result, and all of the work can be given up."""

import bpy
import numpy as np
import pytest
from scene_builders import (
    LYING,
    add,
    add_nodes,
    chair,
    chair_boxes,
    laid_down,
    mesh_of,
    poses,
    press,
    raw_mesh,
    room,
    slab,
    tilt,
    world,
)

from upright_addon.blender.scene import nearby
from upright_addon.blender.scene.assets import find_assets
from upright_addon.blender.scene.job import Job
from upright_addon.core import geometry
from upright_addon.core.groups import Groups, component_labels
from upright_addon.core.options import Options


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_boxes_that_a_full_comparison_finds(seed):
    random = np.random.default_rng(seed)
    lows = random.uniform(0, 60, (1500, 3)) + 1e6
    highs = lows + random.choice([0.3, 2, 30], (1500, 1), p=[0.5, 0.49, 0.01]) * random.uniform(
        0.7, 1, (1500, 3)
    )
    search = nearby.Nearby(lows, highs)
    for index in np.flatnonzero(search.sizes < 4)[:200]:
        meeting = ((lows <= highs[index]) & (highs >= lows[index])).all(axis=1)
        assert sorted(search.meeting(lows[index], highs[index])) == np.flatnonzero(meeting).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_the_two_ways_to_find_components_agree(seed):
    pairs, groups = np.random.default_rng(seed).integers(300, size=(200, 2)), Groups(300)
    for pair in pairs.tolist():
        groups.join(*pair)
    labels = component_labels(300, *pairs.T)
    assert groups.lists() == [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def test_more_chairs_than_are_compared_at_once_all_stand_on_their_raised_floor():
    slab("Floor", (-2, -2, 2.8), (32, 32, 3))
    mesh = mesh_of(chair_boxes())
    chairs = [add("Chair", mesh, LYING, location=(2 * x, 2 * y, 3.22)) for x, y in np.ndindex(15, 15)]
    assert len(chairs) > nearby.FEW
    press()
    assert max(tilt(obj) for obj in chairs) < 0.05
    np.testing.assert_allclose([obj.location.z for obj in chairs], 3, atol=1e-4)


def test_a_huge_scatter_is_judged_by_a_sample_and_placed_by_all_of_it(monkeypatch):
    monkeypatch.setattr(geometry, "SAMPLE_ELEMENTS", 10_000)
    source = chair("Source", (0, 0, 0), select=False)
    source.hide_set(True)
    spots = np.random.default_rng(0).uniform((-9, -9, 0), (9, 9, 0.2), (2000, 3))
    obj = add("Scatter", raw_mesh(spots), LYING)
    tree, scatter = add_nodes(obj, "GeometryNodeInstanceOnPoints", "Points")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value = source
    tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
    assert find_assets([obj])[0].geometry.triangle_count < 11_000
    bpy.ops.object.auto_upright_quarter(axis="X", clockwise=True, placement="FLOOR")
    assert world(obj)[2, 3] + spots[:, 2].min() == pytest.approx(spots[:, 1].min() - 0.22, abs=1e-5)


def test_a_job_can_be_given_up_in_each_of_its_tasks_and_leaves_nothing():
    room()
    laid_down(chair(location=(1, 1, 0)), 0.74)
    before, handlers, tasks = poses(), list(bpy.app.handlers.depsgraph_update_post), set()
    job = Job(bpy.context.selected_objects, Options())
    while job.pending:
        job.step()
        tasks.add(job.progress.task)
        assert job.pause()
    job.close()
    assert tasks >= {"Finding floors", "Reading", "Grouping", "Looking around", "Analysing", "Placing"}
    assert (poses(), list(bpy.app.handlers.depsgraph_update_post)) == (before, handlers)
