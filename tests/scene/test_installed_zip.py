"""The zip: what is in it, and its use in a clean profile from a script with no window."""

import ast
import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import upright_addon
from tools.build_extension import ROOT, build

SCRIPT = """
import json, shutil, sys, threading
from importlib import import_module
from pathlib import Path
import bpy
import addon_utils
from scene_builders import chair, tilt, TUMBLED

archive, folder = sys.argv[1], Path(sys.argv[2])
bpy.ops.wm.read_homefile(use_empty=True)
search_path = list(sys.path)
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
bpy.ops.object.auto_upright(method="PAPER", check_only=True)

home = Path(seen["file"]).parent
seen["warnings"] = addon_utils._extensions_warnings_get()
seen["new paths"] = [path for path in sys.path if path not in search_path]
seen["threads"] = threading.active_count()
seen["files"] = [path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file()]
(folder / "seen.json").write_text(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The version matrix gives every Blender the same one."""
    return zipfile.ZipFile(os.environ.get("AUTO_UPRIGHT_ZIP") or build(tmp_path_factory.mktemp("zip")))


@pytest.fixture(scope="module")
def seen(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    environment = {
        **os.environ,
        "BLENDER_USER_RESOURCES": str(folder),
        "PYTHONPATH": str(Path(__file__).parents[1] / "helpers"),
    }
    command = [sys.executable, "-c", SCRIPT, archive.filename, folder]
    subprocess.run(command, env=environment, cwd=folder, check=True, timeout=120)
    return json.loads((folder / "seen.json").read_text())


def test_it_holds_the_add_on_its_licence_and_its_credits_and_nothing_else(archive):
    package = (ROOT / "upright_addon").rglob("*")
    suffixes = {".py", ".npz", ".html", ".js", ".css"}
    code = {path.relative_to(ROOT).as_posix() for path in package if path.suffix in suffixes}
    around = {"blender_manifest.toml", "__init__.py", "LICENSE", "README.md", "docs/model-card.md"}
    assert set(archive.namelist()) == code | around


def test_the_manifest_agrees_with_the_python_package(archive):
    manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert manifest["version"] == upright_addon.__version__
    assert manifest["tagline"] == project["description"]
    assert manifest["license"] == ["SPDX:" + project["license"]]


def test_the_manifest_names_the_holders_of_the_training_data(archive):
    manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    rows = archive.read("docs/model-card.md").decode().partition("| Authors |")[2].splitlines()[2:]
    holders = {row.split("|")[1].strip() for row in rows}
    assert {line.partition(" ")[2] for line in manifest["copyright"][1:]} == holders


def test_it_needs_only_what_blender_ships_and_runs_no_text_as_code(archive):
    trees = [ast.parse(archive.read(name)) for name in archive.namelist() if name.endswith(".py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    shipped = {"blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "mathutils", "numpy", "pxr"}
    foreign = {name.partition(".")[0] for name in imported} - shipped - sys.stdlib_module_names
    # For --scheduler, for the hull outside Blender, and one that is used only where it is installed.
    assert foreign <= {"distributed", "scipy", "threadpoolctl"}
    assert not {node.id for node in nodes if isinstance(node, ast.Name)} & {"eval", "exec"}


def test_in_use_it_keeps_to_its_own_modules_and_leaves_its_folder_alone(archive, seen):
    assert seen["warnings"] == {}
    assert seen["new paths"] == []
    assert seen["threads"] == 1
    assert {name for name in seen["files"] if "__pycache__" not in name} == set(archive.namelist())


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
