"""Bound the size of a mesh or a cloud by merging the vertices in each cell of a grid."""

from __future__ import annotations

import numpy as np

from ..core.vectors import extent, sum_by

MOST_TRIANGLES = 30_000
MOST_POINTS = 2048
_MOST_REORDERED = 100_000  # more are read far faster in their own order, and thinning reorders them anyway

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def place_keys(vertices: np.ndarray) -> np.ndarray:
    """(n,) 64-bit hashes, equal for vertices in the same place."""
    bits = (vertices.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 makes -0 into 0
    return _scrambled(bits[:, 0] * _MIXERS[:1] + bits[:, 1] * _MIXERS[1:2] + bits[:, 2] * _MIXERS[2:])


def _scrambled(keys: np.ndarray) -> np.ndarray:
    """Hashes whose sums do not collide as sums of grid coordinates would."""
    keys = (keys ^ (keys >> np.uint64(31))) * _MIXERS[:1]
    return keys ^ (keys >> np.uint64(29))


def distinct_triangles(keys: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """One of each set of triangles with the same corners, in an order that the input's does not affect."""
    first, second, third = (keys.take(corner) for corner in triangles.T)
    sums = first + second + third
    if len(triangles) > _MOST_REORDERED and np.diff(np.sort(sums)).all():
        return triangles
    order = np.argsort(sums)
    sums = sums.take(order)
    kept = order[np.concatenate([[True], sums[1:] != sums[:-1]])[: len(order)]]
    return triangles.take(np.sort(kept) if len(triangles) > _MOST_REORDERED else kept, axis=0)


def thin_mesh(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cells_across = 128.0
    while len(triangles) > MOST_TRIANGLES:
        cell, vertices = _merged(vertices, cells_across)
        triangles = cell.take(triangles)
        first, second, third = triangles.T
        triangles = triangles[(first != second) & (second != third) & (third != first)]
        triangles = distinct_triangles(place_keys(vertices), triangles)
        used, corners = np.unique(triangles, return_inverse=True)
        vertices, triangles = vertices[used], corners.reshape(-1, 3)
        cells_across *= min(0.9 * np.sqrt(MOST_TRIANGLES / max(len(triangles), 1)), 0.9)
    return vertices, triangles


def thin_cloud(points: np.ndarray) -> np.ndarray:
    """At most MOST_POINTS points, evenly spread however unevenly the scanner saw the surface."""
    thinned, cells_across = points, 48.0
    while len(thinned) > MOST_POINTS:
        thinned = _merged(points, cells_across)[1]
        cells_across *= min(0.97 * np.sqrt(MOST_POINTS / len(thinned)), 0.95)
        if len(points) > 50 * MOST_POINTS:
            points = _merged(points, 128)[1]
    return thinned


def _merged(vertices: np.ndarray, cells_across: float) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's cell, and the mean of the vertices in each cell."""
    low, high = extent(vertices)
    # A thin side gets finer cells, so that a slender shape does not collapse to a line.
    counts = np.ceil(
        np.clip((high - low) / (high - low).max() * cells_across, cells_across / 8, None)
    ).astype(int)
    keys = np.zeros(len(vertices), np.intp)
    for column, start, size, count in zip(vertices.T, low, np.maximum(high - low, 1e-9), counts, strict=True):
        keys = keys * count + ((column - start) * (count * (1 - 1e-9) / size)).astype(np.intp)
    filled = np.bincount(keys)
    cell = (np.cumsum(filled > 0) - 1).take(keys)
    return cell, sum_by(cell, vertices) / filled[filled > 0, None]
