"""The zip in a clean profile, used from a script with no window."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.build_extension import ROOT, build

SCRIPT = """
import json, shutil, sys
from importlib import import_module
from pathlib import Path
import bpy
from scene_builders import chair, tilt, TUMBLED

archive, folder = sys.argv[1], Path(sys.argv[2])
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
name = "bl_ext.user_default.auto_upright"
seen = {"file": import_module(name).__file__}

def tilt_after_a_press():
    bpy.data.objects["Chair"].rotation_euler = TUMBLED
    try:
        bpy.ops.object.auto_upright()
    except RuntimeError as error:
        return [tilt(bpy.data.objects["Chair"]), str(error)]
    return [tilt(bpy.data.objects["Chair"]), ""]

seen["start"] = tilt(chair(rotation=TUMBLED))
bpy.ops.ed.undo_push()
bpy.ops.object.auto_upright("EXEC_DEFAULT", True)
seen["pressed"] = tilt(bpy.data.objects["Chair"])
bpy.ops.ed.undo()
seen["undone"] = tilt(bpy.data.objects["Chair"])

bpy.ops.preferences.addon_disable(module=name)
seen["disabled"] = [found for found in dir(bpy.types) if "auto_upright" in found]
bpy.ops.preferences.addon_enable(module=name)
seen["enabled again"] = tilt_after_a_press()

own = folder / "my modèl.npz"
bpy.context.preferences.addons[name].preferences.model_path = str(own)
seen["missing model"] = tilt_after_a_press()
own.write_text("not a model")
seen["broken model"] = tilt_after_a_press()
shutil.copy(Path(seen["file"]).parent / "upright_addon/models/best.npz", own)
seen["own model"] = tilt_after_a_press()
(folder / "seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    environment = {
        **os.environ,
        "BLENDER_USER_RESOURCES": str(folder),
        "PYTHONPATH": str(Path(__file__).parent),
    }
    command = [sys.executable, "-c", SCRIPT, build(folder), folder]
    subprocess.run(command, env=environment, cwd=folder, check=True, timeout=120)
    return json.loads((folder / "seen.json").read_text())


def test_the_installed_operator_and_its_undo_work(seen):
    assert not Path(seen["file"]).is_relative_to(ROOT)
    assert seen["pressed"] < 0.05
    assert seen["undone"] == seen["start"]


def test_it_can_be_disabled_and_enabled_again(seen):
    assert seen["disabled"] == []
    assert seen["enabled again"][0] < 0.05


def test_the_preference_loads_a_model_file(seen):
    assert seen["own model"][0] < 0.05


@pytest.mark.parametrize("case", ["missing model", "broken model"])
def test_an_unusable_model_file_is_named_and_nothing_moves(seen, case):
    tilt, message = seen[case]
    assert tilt == seen["start"]
    assert "my modèl.npz" in message
    assert "Traceback" not in message
