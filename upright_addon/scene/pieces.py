"""Measurements of one tree of objects, for telling parts of a model from separate models."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ..errors import UprightError
from .geometry import Geometry, Part

MAX_POINTS = 400  # probes in a test of distance
MAX_TRIANGLES = 20_000  # per side, in a test of contact


class Piece:
    """A tree of objects that may be a whole model or a part of one. All is in world space."""

    def __init__(self, geometry: Geometry, root: Object, voters: Sequence[Object]) -> None:
        self.geometry = geometry
        self.root = root
        self.voters = voters
        self.matrix = np.array(root.matrix_world, dtype=np.float64)
        self.size = 0.0  # the diagonal of its box; zero if it has no usable geometry
        try:
            vertices = Geometry(Part(part.shape.seen, part.matrix) for part in geometry.parts).vertices()
        except UprightError:
            return
        self.low, self.high = vertices.min(axis=0), vertices.max(axis=0)
        if not np.isfinite(self.high - self.low).all():
            return
        self.points = _thinned(vertices, MAX_POINTS).copy()

        # The tighter of two boxes: the rotation may have been applied to the mesh.
        principal = np.linalg.eigh(np.cov(self.points.T, bias=True))[1]
        boxes = [_box(vertices, axes) for axes in (geometry.frame, principal)]
        self.axes, self.centre, self.half = min(boxes, key=lambda box: np.prod(box[2] + box[2].max() / 100))
        self.size = 2 * float(np.linalg.norm(self.half))

    def box_distance(self, points: np.ndarray) -> np.ndarray:
        """How far each of (n, 3) `points` lies outside its box."""
        outside = np.abs((points - self.centre) @ self.axes) - self.half
        return np.linalg.norm(np.maximum(outside, 0), axis=-1)

    def corners(self) -> np.ndarray:
        """(m, 3, 3) corners of its triangles."""
        vertices, triangles = self.geometry.arrays()
        return vertices[triangles]

    @property
    def is_plain(self) -> bool:
        """Whether it is a sheet, a stick or a bare box: seldom a model by itself."""
        triangles = sum(len(part.shape.triangles) for part in self.geometry.parts)
        return bool(self.half.min() < self.size / 60) or 0 < triangles <= 20

    @cached_property
    def is_block(self) -> bool:
        """Whether it fills its box, as a plank, a wheel or a ball does and a chair does not."""
        if self.half.min() < self.size / 100:
            return True
        volume = abs(np.linalg.det(self.corners() - self.centre).sum()) / 6
        return bool(volume > 0.45 * 8 * self.half.prod())

    @cached_property
    def floor_height(self) -> float | None:
        """The height of the floor that it is or has: a level sheet, or a level surface on Z = 0."""
        width, depth, height = self.high - self.low
        tolerance = min(width, depth) / 1000
        level = float(self.low[2]) if height <= tolerance else 0.0
        if not self.low[2] - tolerance <= level <= self.high[2] + tolerance:
            return None
        corners = self.corners()
        flat = corners[(np.abs(corners[:, :, 2] - level) <= tolerance).all(axis=1)]
        area = np.abs(np.cross(flat[:, 1] - flat[:, 0], flat[:, 2] - flat[:, 0])[:, 2]).sum() / 2
        return level if area > width * depth / 2 else None

    @cached_property
    def open_edges(self) -> np.ndarray:
        """A hash of each edge that has one face only, by the position of its ends."""
        vertices, triangles = self.geometry.arrays()
        bits = (vertices.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
        ends = bits @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)
        ends = (ends ^ (ends >> np.uint64(29)))[triangles]
        edges, counts = np.unique(ends + np.roll(ends, 1, axis=1), return_counts=True)
        return edges[counts == 1]

    def touches(self, other: Piece, gap: float) -> bool:
        """Whether the two surfaces cross, or come within `gap` of each other."""
        low, high = np.maximum(self.low, other.low) - gap, np.minimum(self.high, other.high) + gap
        patches = [piece._patch(low, high) for piece in (self, other)]
        if not all(len(patch) for patch in patches):
            return False
        trees: list[Any] = [
            BVHTree.FromPolygons(patch.tolist(), np.arange(len(patch)).reshape(-1, 3).tolist())
            for patch in patches
        ]
        if trees[0].overlap(trees[1]):
            return True
        return any(
            tree.find_nearest(point, gap)[0] is not None
            for tree, patch in zip(trees, reversed(patches), strict=True)
            for point in _thinned(patch, MAX_POINTS).tolist()
        )

    def _patch(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Corners of the triangles that reach into a box, measured from it: a BVH is float32."""
        corners = self.corners()
        inside = ((corners.max(axis=1) >= low) & (corners.min(axis=1) <= high)).all(axis=1)
        return _thinned(corners[inside], MAX_TRIANGLES).reshape(-1, 3) - low


def _thinned(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows[:: len(rows) // limit + 1]


def _box(vertices: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    along = axes.T @ vertices.T
    low, high = along.min(axis=1), along.max(axis=1)
    return axes, axes @ (low + high) / 2, (high - low) / 2
