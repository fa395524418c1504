"""A worker turns a file that it has just analysed without reading it again, and never the wrong one."""

import math

import bpy
import pytest
from batch_scenes import add_chair, reset

from upright_addon.batch import task
from upright_addon.batch.records import from_json, to_json
from upright_addon.batch.serve import answer_to
from upright_addon.core.decide import decide
from upright_addon.core.options import Options


@pytest.mark.parametrize(("surveyed", "read"), [("a", "a"), ("ab", "aba")])
def test_a_blend_is_read_again_only_if_another_took_its_place(tmp_path, monkeypatch, surveyed, read):
    def ask(name, **request):
        paths = {"path": str(tmp_path / f"{name}.blend"), "root": str(tmp_path), "mirror": ""}
        return answer_to(request | paths | {"options": vars(Options()), "with_blender": True}, tmp_path, [])

    for name in surveyed:
        reset()
        add_chair(name).rotation_euler = (math.pi / 2, 0, 0)
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{name}.blend"), copy=True)
    opened, open_document = [], task.open_document
    monkeypatch.setattr(task, "_kept", {})
    monkeypatch.setattr(
        task,
        "open_document",
        lambda path, *more, **named: opened.append(path.stem) or open_document(path, *more, **named),
    )
    survey, *_ = [ask(name, task="survey") for name in surveyed]
    (body,) = survey["bodies"]
    (plan,) = decide([from_json(body["finding"])], Options())
    finished = ask(
        "a",
        task="finish",
        plans=[to_json(plan)],
        strays=[body["strays"]],
        stamp=survey["stamps"][str(tmp_path / "a.blend")],
        staging=str(tmp_path / "staging"),
        **dict.fromkeys(("draw", "transform", "extremes")),
    )
    assert "".join(opened) == read
    bpy.ops.wm.open_mainfile(filepath=finished["staged"])
    (turned,) = bpy.data.objects
    assert (turned.name, turned.matrix_world[2][2]) == ("a", pytest.approx(1))
