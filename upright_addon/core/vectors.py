"""Small array helpers for directions and triangles."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

_BLOCK = 4096


def lengths(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) to (...), several times quicker than `np.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) scaled to length 1; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), 1e-30)[..., None]


def cosine(degrees: float) -> float:
    return float(np.cos(np.radians(degrees)))


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.cross` without its copies and checks, which cost more than the product."""
    (a, b, c), (x, y, z) = first.T, second.T
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x]).T


def frame_about(axis: np.ndarray) -> np.ndarray:
    """A right-handed (3, 3) frame whose last row is the unit vector `axis`."""
    first = unit(cross(np.eye(3)[np.argmin(np.abs(axis))], axis))
    return np.array([first, cross(axis, first), axis])


def area_vectors(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """(m, 3) normals, each as long as its triangle's area."""
    return _from_corners(lambda a, b, c: cross(b - a, c - a) / 2, vertices, triangles)


def centroids(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return _from_corners(lambda a, b, c: (a + b + c) / 3, vertices, triangles)


def _from_corners(
    function: Callable[..., np.ndarray], vertices: np.ndarray, triangles: np.ndarray
) -> np.ndarray:
    """A vector for each triangle, worked out in blocks that fit the processor's cache."""
    vectors = np.empty((len(triangles), 3))
    for start in range(0, len(triangles), _BLOCK):
        vectors[start : start + _BLOCK] = function(
            *vertices.take(triangles[start : start + _BLOCK].T, axis=0)
        )
    return vectors


def extent(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners of (n, 3) points. numpy reduces columns one by one far more quickly."""
    return np.array([c.min() for c in points.T]), np.array([c.max() for c in points.T])


def sum_by(labels: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    """Add up the (n, k) `rows` that share a label."""
    return np.stack([np.bincount(labels, column, count) for column in rows.T], axis=1)


def principal_axes(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows: the axes of the weighted second moment about the origin, longest first."""
    return np.linalg.eigh((vectors.T * weights) @ vectors)[1].T[::-1]


def spread_directions(count: int) -> np.ndarray:
    """(count, 3) directions spread evenly over the upper half of the sphere."""
    steps = np.arange(count) + 0.5
    height, turn = steps / count, steps * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), height], axis=1)


def evenly_by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, each as often as its share of the weight; no randomness."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (np.arange(count) + 0.5) * (total[-1] / count))


def spread_over(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """(count, 3) points spread evenly over the surface, and the triangle that each lies on."""
    faces = evenly_by_weight(areas, count)
    corners = vertices.take(triangles.take(faces, axis=0), axis=0)
    return (_corner_shares(count) @ corners)[:, 0], faces


@functools.cache
def _corner_shares(count: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.ones(3), count)[:, None]
