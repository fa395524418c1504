"""Face-ID images without a GPU: what the ray through each pixel meets first.

Rays are parallel and lie in rows, so each triangle can list the ones that cross it. For images this small,
that takes a tenth of the time of building a BVH and casting them one by one. The last triangle along a ray is
the first from the other side, so one pass serves two opposite views.
"""

from __future__ import annotations

import numpy as np

from ..core.measured import Cameras, Shape
from ..core.vectors import lengths, repeated

_MOST_AT_ONCE = 50_000  # rays within the triangles' boxes: what the processor's cache holds
_MOST_PARTS = 100  # before hidden hits are dropped; bounds the memory that a deep pile of faces takes
_INDEX_BITS, _FACE_BITS, _DEPTH_BITS = 23, 20, 23  # ample for a stand-in


def face_ids(shape: Shape, cameras: Cameras) -> np.ndarray:
    """(v, rows, columns) triangle indices, -1 where nothing is seen."""
    towards, pixels = cameras.frames[:, 2], cameras.pixels
    opposite = (towards @ towards.T).argmin(axis=1)
    is_behind = (opposite < np.arange(len(towards))) & (lengths(towards + towards[opposite]) < 1e-9)
    cast = np.flatnonzero(~is_behind)
    places = _in_pixels(shape.vertices, cameras, cast)
    steps = _next_ray(places[:2], pixels).astype(np.uint8)

    corners = (along.take(shape.triangles.T, axis=0) for along in steps)
    width, height = (each.max(axis=0) - each.min(axis=0) for each in corners)
    boxed = np.multiply(width, height, dtype=np.uint16).ravel()
    pairs = np.flatnonzero(boxed > 0)
    load = np.cumsum(boxed.take(pairs), dtype=np.int64)

    borders = np.searchsorted(load, np.arange(_MOST_AT_ONCE, load[-1:].sum(), _MOST_AT_ONCE))
    found: list[np.ndarray] = []
    for part in np.split(pairs, borders):
        found.append(_crossings(shape.triangles, places, steps[1], part, pixels))
        if len(found) > _MOST_PARTS:
            found = [_outermost(np.concatenate(found))]
    hits = _outermost(np.concatenate(found))
    images = np.full((2, len(cast) * pixels**2), -1, np.int32)
    images[:, hits[::2] >> _DEPTH_BITS + _FACE_BITS] = hits.reshape(-1, 2).T & (1 << _FACE_BITS) - 1
    farthest, nearest = images.reshape(2, -1, pixels, pixels)
    faces = np.empty((len(towards), pixels, pixels), np.int32)
    faces[cast] = nearest
    faces[is_behind] = farthest[np.searchsorted(cast, opposite[is_behind]), ::-1]
    return faces


def _in_pixels(vertices: np.ndarray, cameras: Cameras, views: np.ndarray) -> np.ndarray:
    """(3, n, views): column, row and depth. Rays lie at whole columns and rows."""
    scales = cameras.pixels / 2 / cameras.halves[views]
    matrices = np.zeros((3, 4, len(views)), np.float32)
    matrices[:, :3] = cameras.frames[views].transpose(1, 2, 0)
    matrices[:2, 3] = -cameras.centres[views].T
    matrices[:2] *= scales.T[:, None]
    matrices[:2, 3] += (cameras.pixels - 1) / 2
    padded = np.ones((len(vertices), 4), np.float32)
    padded[:, :3] = vertices
    return padded @ matrices


def _crossings(
    triangles: np.ndarray, places: np.ndarray, rows: np.ndarray, pairs: np.ndarray, pixels: int
) -> np.ndarray:
    """Each ray through each (triangle, view) of `pairs`, as the bits of its pixel, depth and triangle."""
    views = places.shape[2]
    x, y, depth = places.reshape(3, -1)
    face = pairs // views
    view = (pairs - face * views).astype(np.int32)
    corners = triangles.T.take(face, axis=1).astype(np.int32) * views + view
    # Corners are put in the order of their rows, so both triangles at an edge find the same point on it.
    corners |= rows.take(corners).astype(np.int32) << _INDEX_BITS
    low, high = corners.min(axis=0), corners.max(axis=0)
    middle = corners[0] ^ corners[1] ^ corners[2] ^ low ^ high

    pair, row = _ranges(low >> _INDEX_BITS, high >> _INDEX_BITS)
    low, middle, high = low.take(pair), middle.take(pair), high.take(pair)
    past_middle = row >= middle >> _INDEX_BITS
    # Two edges cross each row: the one from the lowest corner to the highest, and one of the other two.
    starts = np.array([low, low + (middle - low) * past_middle], np.intp) & (1 << _INDEX_BITS) - 1
    ends = np.array([high, middle + (high - middle) * past_middle], np.intp) & (1 << _INDEX_BITS) - 1
    start_y = y.take(starts, mode="clip")
    along = (row.astype(np.float32) - start_y) / (y.take(ends, mode="clip") - start_y)
    across = _between(x, starts, ends, along)
    columns = _next_ray(across, pixels)

    crossed = np.flatnonzero(columns[0] != columns[1])  # most spans lie between two rays
    columns = columns.take(crossed, axis=1)
    span, column = _ranges(columns.min(axis=0), columns.max(axis=0))
    span = crossed.take(span)
    left, right = across.take(span, axis=1)
    near, far = _between(depth, *(values.take(span, axis=1) for values in (starts, ends, along)))
    depths = near + (far - near) * ((column.astype(np.float32) - left) / (right - left))
    pair = pair.take(span)
    pixel = ((view.take(pair) * pixels + row.take(span)) * pixels + column).astype(np.int64)
    # A cloud's patches reach a little beyond the radius of 1.
    level = ((depths + 4) * (1 << _DEPTH_BITS - 3)).astype(np.int64)
    return (pixel << _DEPTH_BITS | level) << _FACE_BITS | face.take(pair)


def _next_ray(places: np.ndarray, pixels: int) -> np.ndarray:
    return np.ceil(places).astype(np.int16).clip(0, pixels)


def _between(values: np.ndarray, starts: np.ndarray, ends: np.ndarray, along: np.ndarray) -> np.ndarray:
    first = values.take(starts, mode="clip")
    return first + along * (values.take(ends, mode="clip") - first)


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the ranges one after another: which range each number is from, and the numbers."""
    ends = np.cumsum(stops - starts, dtype=np.int32)
    which = repeated(ends, ends[-1:].sum())
    return which, np.arange(len(which), dtype=np.int32) + (stops - ends).take(which)


def _outermost(hits: np.ndarray) -> np.ndarray:
    """The farthest and then the nearest hit of each pixel that has any."""
    hits.sort()
    borders = np.flatnonzero(np.diff(hits >> _DEPTH_BITS + _FACE_BITS, prepend=-1, append=-1))
    return hits.take(np.stack([borders[:-1], borders[1:] - 1], axis=1).ravel())
