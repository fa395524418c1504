"""Small array helpers for directions and triangles.

Long (n, 3) arrays are kept column by column in memory (Fortran order), where numpy is several times quicker
than along rows of three. These helpers take either order and give that one.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

AXES = np.array([[0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float)  # +Z first
_BLOCK = 8192


def pick(rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`rows[indices]` for (n, k) rows and (m,) indices from 0 to n - 1."""
    return rows.T.take(indices, axis=1, mode="clip").T  # checking the indices takes half as long again


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(..., 3) and (..., 3) to (...)."""
    return np.einsum("...i,...i->...", first, second)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dots(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) scaled to length 1; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), 1e-30)[..., None]


def cosine(degrees: float) -> float:
    return math.cos(math.radians(degrees))


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.cross` without its copies and checks, which cost more than the product."""
    (a, b, c), (x, y, z) = first.T, second.T
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x]).T


def frame_about(axis: np.ndarray) -> np.ndarray:
    """A right-handed (3, 3) frame whose last row is the unit vector `axis`."""
    turn = int(np.abs(axis).argmin())
    x, y, z = (axis.tolist() * 2)[turn : turn + 3]
    size = max(math.hypot(y, z), 1e-30)
    rows = [0, -z / size, y / size], [size, -x * y / size, -x * z / size], [x, y, z]
    return np.array([row[-turn:] + row[:-turn] for row in rows])


def rotation_to_z(up: np.ndarray) -> np.ndarray:
    """The smallest (3, 3) rotation that takes the unit vector `up` to +Z. A half turn is about X."""
    x, y, z = map(float, up)
    sine = math.hypot(x, y)
    axis_x, axis_y = (y / sine, -x / sine) if sine > 1e-12 else (1.0, 0.0)
    skew = (1 - z) * axis_x * axis_y
    rows = [[1 - (1 - z) * axis_y**2, skew, -x], [skew, 1 - (1 - z) * axis_x**2, -y], [x, y, z]]
    return np.array(rows) + 0.0  # no negative zeros


def corner_blocks(vertices: np.ndarray, triangles: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The triangles in blocks that fit the processor's cache: their range, and (3, b, 3) corners."""
    columns = np.ascontiguousarray(vertices.T)
    for start in range(0, len(triangles), _BLOCK):
        block = slice(start, start + _BLOCK)
        yield block, columns.take(triangles[block].T, axis=1, mode="clip").transpose(1, 2, 0)


def area_vectors(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """(m, 3) normals, each as long as its triangle's area."""
    vectors = np.empty((len(triangles), 3), order="F")
    for block, (a, b, c) in corner_blocks(vertices, triangles):
        vectors[block] = cross(b - a, c - a) / 2
    return vectors


def centroids(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    middles = np.empty((len(triangles), 3), order="F")
    for block, (a, b, c) in corner_blocks(vertices, triangles):
        middles[block] = (a + b + c) / 3
    return middles


def used_vertices(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """(n,) mask of the vertices that some triangle has."""
    used = np.zeros(len(vertices), bool)
    used[triangles.ravel("K")] = True
    return used


def extent(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners of (n, 3) points. numpy reduces columns one by one far more quickly."""
    return np.array([c.min() for c in points.T]), np.array([c.max() for c in points.T])


def sum_by(labels: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    """Add up the (n, k) `rows` that share a label."""
    return np.array([np.bincount(labels, column, count) for column in rows.T]).T


def second_moment(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, 3), about the origin."""
    return np.array([[weighted @ column for column in vectors.T] for weighted in vectors.T * weights])


def principal_axes(moment: np.ndarray) -> np.ndarray:
    """Rows: the axes of a second moment, longest first."""
    return np.linalg.eigh(moment)[1].T[::-1]


def spread_directions(count: int) -> np.ndarray:
    """(count, 3) directions spread evenly over the upper half of the sphere."""
    steps = np.arange(count) + 0.5
    height, turn = steps / count, steps * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), height], axis=1)


def evenly_by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, each as often as its share of the weight; no randomness."""
    total = np.cumsum(weights)
    return repeated((total * (count / (total[-1] or 1)) + 0.5).astype(np.intp), count)


def repeated(ends: np.ndarray, count: int) -> np.ndarray:
    """(count,) indices, where the run of each stops at its place in `ends`. Twice as quick as `np.repeat`."""
    return np.bincount(ends, minlength=count)[:count].cumsum()


def spread_over(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """(count, 3) points spread evenly over the surface, and the triangle that each lies on."""
    faces = evenly_by_weight(areas, count)
    corners = vertices.T.take(triangles.T.take(faces, axis=1), axis=1)
    return np.einsum("icp,cp->ip", corners, _corner_shares(count)).T, faces


@functools.cache
def _corner_shares(count: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.ones(3), count).T.copy()


def runs(starts: np.ndarray, counts: np.ndarray, step: int = 1) -> np.ndarray:
    """The first `count` positions from each start on, one run after the other."""
    before = np.cumsum(counts) - counts
    return np.repeat(starts - step * before, counts) + np.arange(0, step * counts.sum(), step)
