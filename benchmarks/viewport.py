"""Time the viewport's operators, and watch memory over a thousand presses.

Run from the top of the checkout: python -m benchmarks.viewport
"""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

EXAMPLES = Path(__file__).parent.parent / "examples"
LYING = (1.5708, 0.0, 0.0)
operators: Any = bpy.ops
context: Any = bpy.context


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, processor = time.perf_counter(), time.process_time()
    yield
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"| {label} | {wall:.3f} s | {processor:.3f} s |", flush=True)


def example_meshes() -> list[Any]:
    operators.wm.obj_import(filepath=str(EXAMPLES / "chair.obj"))
    operators.wm.stl_import(filepath=str(EXAMPLES / "desk.stl"))
    operators.wm.ply_import(filepath=str(EXAMPLES / "mug.ply"))
    return [obj.data for obj in context.scene.objects]


def variant(mesh: Any, number: int) -> Any:
    """A slightly stretched copy, which needs an analysis of its own."""
    copy = mesh.copy()
    stretch = 1 + (number + 1) / 10_000
    copy.transform([(stretch, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])
    return copy


def lay_out(meshes: list[Any]) -> None:
    """Replace the scene's objects with a selected grid of these meshes."""
    bpy.data.batch_remove(list(context.scene.objects))
    for index, mesh in enumerate(meshes):
        obj = bpy.data.objects.new("Model", mesh)
        obj.location, obj.rotation_euler = (index % 32 * 5, index // 32 * 5, 0), LYING
        context.scene.collection.objects.link(obj)
    operators.object.select_all(action="SELECT")
    context.view_layer.objects.active = obj
    context.view_layer.update()


def footprint() -> tuple[float, int, int]:
    """Resident megabytes (Linux), data-blocks and Python objects."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(context.blend_data.user_map()), len(gc.get_objects())


def thousand_presses(meshes: list[Any]) -> None:
    lay_out([meshes[0].copy()])
    obj = context.active_object
    for press in range(1100):
        if press == 100:
            before = footprint()
        if press % 5 == 0:  # a new shape, so that the analysis is pressed too
            obj.data.vertices[0].co.x += 1e-6
        obj.rotation_euler = LYING
        operators.object.auto_upright()
    memory, blocks, objects = (after - first for first, after in zip(before, footprint(), strict=True))
    print(f"\n1,000 presses, 200 of them on new shapes: {memory:+.1f} MB, {blocks:+} data-blocks, ", end="")
    print(f"{objects:+} Python objects (the remembered analyses)")


def main() -> None:
    operators.wm.read_homefile(use_empty=True)
    meshes = example_meshes()
    sizes = ", ".join(f"{len(mesh.loop_triangles):,}" for mesh in meshes)
    print(f"\nMeshes of {sizes} triangles.\n\n| Action | Time | Processor time |\n|---|---|---|")
    with timed("Enable the add-on"):
        import upright_addon

        upright_addon.register()

    lay_out(meshes[:1])
    with timed("First press"):
        operators.object.auto_upright()
    with timed("Next Orientation"):
        operators.object.auto_upright_next()

    lay_out([variant(meshes[index % len(meshes)], index) for index in range(500)])
    with timed("500 different meshes"):
        operators.object.auto_upright()
    with timed("Next Orientation among them"):
        operators.object.auto_upright_next()

    ten = [variant(meshes[index % len(meshes)], 500 + index) for index in range(10)]
    lay_out(ten * 100)
    with timed("1,000 linked duplicates of 10 meshes"):
        operators.object.auto_upright()
    thousand_presses(meshes)


if __name__ == "__main__":
    main()
