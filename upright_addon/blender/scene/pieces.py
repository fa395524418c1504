"""Measurements of one tree of objects, for telling the parts of an asset from separate assets."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.geometry import Geometry, Instance
from ...core.groups import component_labels
from ...core.hashing import place_keys
from ...core.vectors import area_vectors, corner_blocks, cross, dots

MAX_POINTS = 400  # probes in a test of distance
MAX_TRIANGLES = 20_000  # per side, in a test of contact
PLAIN_THICKNESS = 1 / 30  # of its diagonal: anything thinner is a sheet or a stick
PLAIN_TRIANGLES = 20  # a box has 12
FLAT_THICKNESS = 1 / 50  # of its diagonal: the volume of anything thinner says nothing
BLOCK_FILL = 0.45  # of its box: a ball fills 0.52, and a chair about 0.1
# How far an exported asset's origin may be from the middle or the end of its box, as shares of a side.
OFF_MIDDLE, OFF_END = 0.1, 0.02


class Box(NamedTuple):
    axes: np.ndarray  # (3, 3), one in each column
    centre: np.ndarray
    half: np.ndarray  # of its length along each axis

    @classmethod
    def around(cls, vertices: np.ndarray, axes: np.ndarray) -> Box:
        along = axes.T @ vertices.T
        low, high = along.min(axis=1), along.max(axis=1)
        return cls(axes, axes @ (low + high) / 2, (high - low) / 2)

    def distance(self, points: np.ndarray) -> np.ndarray:
        """How far each of (n, 3) `points` lies outside it."""
        outside = np.abs((points - self.centre) @ self.axes) - self.half
        return np.linalg.norm(np.maximum(outside, 0), axis=-1)


class Piece:
    """A tree of objects that may be a whole asset or a part of one. All is in world space.

    Pieces that share the dictionary `originals` measure each shape once, however many copies it has.
    """

    def __init__(
        self, geometry: Geometry, root: Object, voters: Sequence[Object], originals: dict[bytes, Piece]
    ) -> None:
        self.geometry = geometry
        self.root = root
        self.voters = voters
        self.matrix = np.array(root.matrix_world, dtype=np.float64)
        self.span = 0.0  # the diagonal of its bounds; zero if it has no usable geometry
        self._originals = originals
        if not geometry.fault:
            vertices = self._seen_vertices()
            self.low, self.high = vertices.min(axis=0), vertices.max(axis=0)
            span = float(np.linalg.norm(self.high - self.low))
            self.span = span if np.isfinite(span) else 0.0

    def _seen_vertices(self) -> np.ndarray:
        instances = self.geometry.instances
        if all(instance.mesh.seen.vertices is instance.mesh.vertices for instance in instances):
            return self.geometry.vertices()
        return Geometry(Instance(instance.mesh.seen, instance.matrix) for instance in instances).vertices()

    @cached_property
    def points(self) -> np.ndarray:
        return _thinned(self._seen_vertices(), MAX_POINTS).copy()

    @cached_property
    def original(self) -> Piece:
        """The first piece that was found to have this shape."""
        return self._originals.setdefault(self.geometry.key, self)

    @cached_property
    def box(self) -> Box:
        """The tighter of two: along its own axes, or its principal ones, if the rotation was applied."""
        if self.original is not self:
            box, source = self.original.box, self.original.geometry
            there, here = source.instances[0].matrix[:3], self.geometry.instances[0].matrix[:3]
            turn = self.geometry.frame @ source.frame.T
            scale = np.linalg.norm(here[:, :3]) / np.linalg.norm(there[:, :3])
            return Box(
                turn @ box.axes, here[:, 3] + scale * turn @ (box.centre - there[:, 3]), scale * box.half
            )
        vertices, centred = self._seen_vertices(), self.points - self.points.mean(axis=0)
        boxes = [
            Box.around(vertices, axes)
            for axes in (self.geometry.frame, np.linalg.eigh(centred.T @ centred)[1])
        ]
        return min(boxes, key=lambda box: (box.half + box.half.max() * FLAT_THICKNESS / 2).prod())

    @cached_property
    def size(self) -> float:
        """The diagonal of its box; zero if it has no usable geometry."""
        return 2 * float(np.linalg.norm(self.box.half)) if self.span else 0.0

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is a sheet, a stick or a bare box: seldom an asset by itself."""
        is_bare = 0 < self.geometry.triangle_count <= PLAIN_TRIANGLES
        return is_bare or bool(2 * self.box.half.min() < PLAIN_THICKNESS * self.size)

    @cached_property
    def is_block(self) -> bool:
        """Whether it fills its box, as a plank, a wheel or a ball does and a chair does not."""
        if self.original is not self:
            return self.original.is_block
        if 2 * self.box.half.min() < FLAT_THICKNESS * self.size:
            return True
        blocks = corner_blocks(self.geometry.vertices() - self.box.centre, self.geometry.triangles())
        volume = abs(sum(dots(cross(a, b), c).sum() for _, (a, b, c) in blocks)) / 6
        return bool(volume > BLOCK_FILL * (2 * self.box.half).prod())

    @property
    def is_child(self) -> bool:
        return self.root.parent is not None

    @property
    def is_whole(self) -> bool:
        """Whether it is intricate enough to be an asset by itself."""
        return not self.is_plain and not self.is_block

    @cached_property
    def is_on_its_origin(self) -> bool:
        """Whether its origin is where a whole asset has it: at its centre, its base's centre or a corner."""
        box = Box.around(self._seen_vertices(), self.geometry.frame)
        along = (self.matrix[:3, 3] - box.centre) @ box.axes / np.maximum(2 * box.half, self.span * 1e-9)
        in_middle, at_end = np.abs(along) < OFF_MIDDLE, np.abs(np.abs(along) - 0.5) < OFF_END
        return bool((in_middle | at_end).all() and (in_middle.sum() >= 2 or (at_end & (along < 0)).all()))

    @cached_property
    def is_one_island(self) -> bool:
        """Whether its faces all hang together, as each part's do after Separate by Loose Parts."""
        if len(self.geometry.instances) > 1 or not self.geometry.triangle_count:
            return False
        triangles = self.geometry.instances[0].mesh.triangles
        edges = np.concatenate([triangles[:, :2], triangles[:, 1:]])
        return not np.ptp(component_labels(self.geometry.vertex_count, *edges.T)[triangles[:, 0]])

    def level_area(self, height: float, tolerance: float) -> float:
        """The area of its faces that lie at this height."""
        vertices, triangles = self.geometry.vertices(), self.geometry.triangles()
        level = np.abs(vertices[:, 2] - height) <= tolerance
        flat = triangles[level[triangles[:, 0]] & level[triangles[:, 1]] & level[triangles[:, 2]]]
        return float(np.abs(area_vectors(vertices, flat)[:, 2]).sum())

    def open_edges(self) -> np.ndarray:
        """A hash of each edge that has one face only, by the position of its ends."""
        vertices, triangles = self.geometry.arrays()
        ends = place_keys(vertices)[triangles]
        edges, counts = np.unique(ends + np.roll(ends, 1, axis=1), return_counts=True)
        return edges[counts == 1]

    def touches(self, other: Piece, gap: float) -> bool:
        """Whether the two surfaces cross, or come within `gap` of each other."""
        low, high = np.maximum(self.low, other.low) - gap, np.minimum(self.high, other.high) + gap
        patches = [piece.patch(low, high) for piece in (self, other)]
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

    def patch(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Corners of the triangles that reach into a box, measured from it: a BVH is float32."""
        vertices, triangles = self.geometry.vertices(), self.geometry.triangles()
        beyond = np.zeros(len(vertices), np.uint8)  # a bit for each side of the box
        for column, least, most in zip(vertices.T, low, high, strict=True):
            beyond = beyond * 4 + (column < least) * np.uint8(2) + (column > most)
        inside = (beyond[triangles[:, 0]] & beyond[triangles[:, 1]] & beyond[triangles[:, 2]]) == 0
        return vertices[triangles[_thinned(np.flatnonzero(inside), MAX_TRIANGLES)]].reshape(-1, 3) - low


def _thinned(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows[:: len(rows) // limit + 1]
