"""Give a point cloud a surface, so that it goes through the same views as a mesh."""

from __future__ import annotations

import numpy as np

from ..core.measured import Shape
from ..core.vectors import area_vectors, lengths

NEIGHBOURS = 10
_CORNERS = np.array([[1, 0], [-0.5, np.sqrt(0.75)], [-0.5, -np.sqrt(0.75)]])


def patches(points: np.ndarray) -> Shape:
    """A triangle around each of the (n, 3) points, in the plane of its neighbours, overlapping theirs."""
    single = points.astype(np.float32)
    ranking = np.einsum("ij,ij->i", single, single) / 2 - single @ single.T
    nearest = min(NEIGHBOURS, len(points))
    around = points[np.argpartition(ranking, nearest - 1, axis=1)[:, :nearest]]
    reach = lengths(around - points[:, None]).mean(axis=1)
    around -= around.mean(axis=1, keepdims=True)
    frames = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1].transpose(0, 2, 1)
    radii = 1.4 * np.minimum(reach, 1.5 * np.median(reach))
    vertices = (points[:, None] + radii[:, None, None] * (_CORNERS @ frames[:, 1:])).reshape(-1, 3)
    triangles = np.arange(len(vertices)).reshape(-1, 3)
    areas = lengths(area_vectors(vertices, triangles))
    return Shape(vertices, triangles, frames[:, 0], areas, points, is_cloud=True, is_rough=True)
