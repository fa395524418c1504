"""A few points of a body, by which the first process can compare files without reading them."""

from __future__ import annotations

import itertools
import zlib
from dataclasses import dataclass

import numpy as np

from ..core.body import Body, without_strays
from ..core.vectors import area_vectors, lengths, unit

# Towards the faces, edges and corners of a cube: a set that quarter turns leave as it is.
_DIRECTIONS = unit(np.array([step for step in itertools.product((-1.0, 0, 1), repeat=3) if any(step)]))
_MOST_ROWS = 50_000  # a sample this large gives the extremes and the centroid to a hundredth of the size
_SAMPLES = 16


@dataclass(frozen=True, eq=False)
class Landmarks:
    extremes: np.ndarray  # (26, 3) the vertex that lies farthest in each direction
    centroid: np.ndarray  # (3,) of its surface, or of its points
    samples: np.ndarray  # (16, 3) vertices spread evenly over its list of them
    topology: int  # the same for bodies whose vertices correspond

    @classmethod
    def of(cls, body: Body, strays: np.ndarray) -> Landmarks:
        vertices = without_strays(body.vertices, strays)
        vertices = np.asarray(vertices[:: len(vertices) // _MOST_ROWS + 1], float)
        triangles = body.triangles[:: len(body.triangles) // _MOST_ROWS + 1]
        corners = np.asarray(body.vertices[triangles.ravel()], float)
        areas = lengths(area_vectors(corners, np.arange(len(corners)).reshape(-1, 3)))
        centroid = np.repeat(areas, 3) @ corners / (3 * areas.sum()) if areas.any() else vertices.mean(axis=0)
        return cls(
            vertices[(_DIRECTIONS @ vertices.T).argmax(axis=1)],
            centroid,
            body.vertices[np.linspace(0, len(body.vertices) - 1, _SAMPLES).astype(int)],
            zlib.crc32(triangles.astype(np.int64).tobytes(), len(body.vertices)) if len(triangles) else 0,
        )

    @property
    def size(self) -> float:
        """The diagonal of its bounds."""
        return max(float(np.linalg.norm(np.ptp(self.extremes, axis=0))), 1e-300)

    def reaches(self, change: np.ndarray | None = None) -> np.ndarray:
        """(2, 26) how far it and its centroid reach in each direction, after a (3, 3) change of axes."""
        directions = _DIRECTIONS if change is None else _DIRECTIONS @ change
        return np.stack([(directions @ self.extremes.T).max(axis=1), directions @ self.centroid])

    def mismatch(self, other: Landmarks, change: np.ndarray) -> float:
        """How far `other`, after the change, is from coinciding with it, as a share of its size."""
        return float(np.abs(self.reaches() - other.reaches(change)).max() / self.size)
