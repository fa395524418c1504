"""Enabling and disabling the add-on."""

import subprocess
import sys

import bpy
from scene_builders import chair, press

import upright_addon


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
        "print(sorted(m[14:] for m in sys.modules if m.startswith('upright_addon.') and '.ui' not in m))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "['blas', 'blender', 'core', 'core.options', 'ending', 'errors', 'version']" in output
