"""Evaluated geometry, as arrays."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..errors import UprightError
from .splats import opaque

MAX_ELEMENTS = 50_000_000  # vertices or triangles in one asset, with its instances written out
NO_TRIANGLES = np.empty((0, 3), dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Shape:
    """One mesh or point cloud in its own space, shared by all its copies."""

    vertices: np.ndarray  # (n, 3) float32
    triangles: np.ndarray  # (m, 3) int32

    @cached_property
    def seen(self) -> Shape:
        """Its points, without the loose vertices that a mesh with faces does not show."""
        used = np.bincount(self.triangles.ravel(), minlength=len(self.vertices)) > 0
        return Shape(self.vertices[used] if used.any() else self.vertices, NO_TRIANGLES)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.vertices.tobytes() + self.triangles.tobytes()).digest()


@dataclass(frozen=True, eq=False)
class Part:
    """A shape and its (4, 4) world matrix."""

    shape: Shape
    matrix: np.ndarray


class Geometry:
    """What an asset looked like when it was read. It does not follow later changes to the scene."""

    def __init__(self, parts: Iterable[Part]) -> None:
        parts = list(parts)
        surfaces = [part for part in parts if len(part.shape.triangles)]
        clouds = [part for part in parts if not len(part.shape.triangles)]
        # Points and faces cannot be weighed against each other, so the greater number is the model.
        self.parts = clouds if _vertex_count(clouds) > _vertex_count(surfaces) else surfaces
        self.vertex_count = _vertex_count(self.parts)

    def check(self) -> None:
        """Raise `UprightError` if there is nothing here that could be oriented."""
        if not self.parts:
            raise UprightError("it has no visible faces or points")
        triangle_count = sum(len(part.shape.triangles) for part in self.parts)
        if max(triangle_count, self.vertex_count) > MAX_ELEMENTS:
            raise UprightError(f"it has more than {MAX_ELEMENTS:,} vertices or triangles")
        if not all(np.isfinite(part.matrix).all() for part in self.parts):
            raise UprightError("its transform is not a finite number")
        if not any(np.linalg.det(part.matrix[:3, :3]) for part in self.parts):
            raise UprightError("its scale is zero")

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """World-space (n, 3) float64 vertices, and (m, 3) triangles: none for a point cloud."""
        vertices, triangles, offset = np.ascontiguousarray(self.vertices()), [], 0
        for part in self.parts:
            mirrored = np.linalg.det(part.matrix[:3, :3]) < 0  # which would turn the faces inside out
            triangles.append(part.shape.triangles[:, :: -1 if mirrored else 1] + offset)
            offset += len(part.shape.vertices)
        return vertices, np.concatenate(triangles)

    def vertices(self) -> np.ndarray:
        """The vertices of `arrays`, stored column by column, which makes their bounds quick to find."""
        self.check()
        columns = [part.matrix[:3, :3] @ part.shape.vertices.T + part.matrix[:3, 3:] for part in self.parts]
        return np.concatenate(columns, axis=1).T

    @cached_property
    def frame(self) -> np.ndarray:
        """An orthogonal (3, 3) matrix that turns and mirrors with the geometry."""
        self.check()
        left, _, right = np.linalg.svd(self.parts[0].matrix[:3, :3])
        return left @ right

    @cached_property
    def key(self) -> bytes:
        """The same for copies, however they are moved, turned, mirrored or uniformly scaled."""
        frame = self.frame
        matrices = np.array([part.matrix[:3] for part in self.parts])
        matrices[:, :, 3] -= matrices[0, :, 3].copy()
        relative = frame.T @ matrices
        layout = np.rint(relative / np.abs(relative[:, :, :3]).max() * 1e4).astype(np.int64)
        shapes = b"".join(part.shape.digest for part in self.parts)
        return hashlib.sha256(shapes + layout.tobytes()).digest()

    @property
    def fingerprint(self) -> str:
        """Changes with any edit or move. Empty if there is no geometry."""
        return (
            hashlib.sha256(self.key + self.parts[0].matrix.tobytes()).hexdigest()[:16] if self.parts else ""
        )


def read_parts(objects: Iterable[bpy.types.Object]) -> dict[bpy.types.Object, list[Part]]:
    """All that each object draws, with modifiers applied and instances included."""
    parts: dict[bpy.types.Object, list[Part]] = {obj: [] for obj in objects}
    shapes: dict[int, Shape] = {}
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        drawn = instance.object
        # Curves, text and metaballs come by a second time, as an instance of their mesh.
        if owner not in parts or drawn.type not in {"MESH", "POINTCLOUD"} or not instance.show_self:
            continue
        if instance.is_instance and drawn.original != owner and drawn.original.display_type == "WIRE":
            continue  # a cutter inside an instanced collection
        address = drawn.data.as_pointer()
        if address not in shapes:
            shapes[address] = _read_shape(drawn.data)
        if len(shapes[address].vertices):
            parts[owner].append(Part(shapes[address], np.array(instance.matrix_world, dtype=np.float64)))
    return parts


def _read_shape(data: Any) -> Shape:
    vertices = np.empty((0, 3), dtype=np.float32)
    if (position := data.attributes.get("position")) is not None:
        vertices = _read_array(position.data, "vector", np.float32, 3)
    if isinstance(data, bpy.types.Mesh):
        if len(data.polygons):
            return Shape(vertices, _read_array(data.loop_triangles, "vertices", np.int32, 3))
        if len(data.edges):  # a path or a guide, not a point cloud
            return Shape(vertices[:0], NO_TRIANGLES)
    opacity = data.attributes.get("opacity")
    if opacity is not None and (opacity.domain, opacity.data_type) == ("POINT", "FLOAT"):
        vertices = vertices[opaque(_read_array(opacity.data, "value", np.float32, 1).ravel())]
    return Shape(vertices, NO_TRIANGLES)


def _read_array(collection: Any, field: str, dtype: type, width: int) -> np.ndarray:
    array: np.ndarray = np.empty((len(collection), width), dtype=dtype)
    collection.foreach_get(field, array.ravel())
    return array


def _vertex_count(parts: list[Part]) -> int:
    return sum(len(part.shape.vertices) for part in parts)
