"""Fit and evaluate the models. Run the commands from the root of the checkout."""

import sys

PATH_BEFORE_BPY = [entry for entry in sys.path if "/bpy/" not in entry.replace("\\", "/")]

import bpy  # noqa: E402, F401  (bmesh, gpu and mathutils exist only once it is loaded)
