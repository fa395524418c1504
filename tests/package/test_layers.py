"""Imports run downwards only."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "upright_addon"
LAYERS = [
    "version",
    "errors",
    "ending",
    "blas",
    "core",
    "measure",
    "analysis",
    "formats",
    "blender",
    "reading",
    "batch",
    "api",
]
BLENDERS_OWN = {"bpy", "bmesh", "mathutils", "gpu", "blf", "bpy_extras", "gpu_extras"}
# The measure step uses Blender where it is loaded or asked for.
MAY_USE_BLENDER = {"measure/hull.py", "measure/gpu_context.py", "measure/gpu_views.py"}
MODULES = sorted(
    path.relative_to(PACKAGE)
    for path in PACKAGE.rglob("*.py")
    if not (path.parent == PACKAGE and path.stem.startswith("__"))
)


def imports_of(module):
    package = ".".join(["upright_addon", *module.parent.parts])
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*source.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    modules = [module for module in MODULES if module.parts[0].removesuffix(".py") == layer]
    assert modules
    for module in modules:
        used = {name[1] for name in imports_of(module) if name[0] == "upright_addon"}
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), module


def test_every_module_is_in_a_layer():
    assert {module.parts[0].removesuffix(".py") for module in MODULES} == set(LAYERS)


def test_only_the_blender_layer_imports_blender():
    users = {
        m.as_posix()
        for m in MODULES
        if m.parts[0] != "blender" and any(n[0] in BLENDERS_OWN for n in imports_of(m))
    }
    assert users == MAY_USE_BLENDER
