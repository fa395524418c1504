"""The surface sample: one point for each pixel of the views, whether they show a mesh or a cloud."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import UprightError
from ..measured import Hull, Shape, Views
from ..vectors import centroids, cosine, evenly_by_weight, lengths, spread_over, unit

AIMED_POINTS, FEWEST_POINTS = 3200, 8
INSIDE_POINTS = 600
CREASE_POINTS, CREASE_DEGREES = 1500, 20


@dataclass(frozen=True)
class Sample:
    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3) turned towards the viewer, so a mesh's own winding never matters
    towards: np.ndarray  # (n, 3) the viewer
    weights: np.ndarray  # (n,) the pixel's area; sums to 1
    face_areas: np.ndarray  # (n,)
    inside_points: np.ndarray  # (k, 3) spread evenly over all the surface, hidden parts included
    inside_normals: np.ndarray  # (k, 3) of either sign
    crease_points: np.ndarray  # (c, 3) along the sharp edges, where small parts show; none if rough
    crease_directions: np.ndarray  # (c, 3)


def pixels_for(shape: Shape, hull: Hull, views: int) -> int:
    """An image size that gives about AIMED_POINTS: a spindly shape fills fewer pixels than a solid one."""
    filled = 0.75 * (1 - np.exp(-1.2 * shape.areas.sum() / hull.areas.sum()))
    return int(np.clip(np.round(np.sqrt(AIMED_POINTS / views / max(filled, 1e-9))), 13, 28))


def surface_sample(shape: Shape, views: Views) -> Sample:
    cameras = views.cameras
    seen = views.faces >= 0
    if seen.sum() < FEWEST_POINTS:
        raise UprightError("its faces are too small or thin to be seen")
    view, face = np.nonzero(seen)[0], views.faces[seen]
    towards, normals = cameras.frames[:, 2].take(view, axis=0), shape.normals.take(face, axis=0)
    facing = np.einsum("ij,ij->i", normals, towards)
    points = centroids(shape.vertices, shape.triangles.take(face, axis=0))
    if not shape.is_rough:  # a rough shape's faces are small, and its normals are not their planes'
        on_ray = cameras.pixel_points()[seen]
        depth = np.einsum("ij,ij->i", points - on_ray, normals) / np.where(facing == 0, 1, facing)
        points = on_ray + depth.clip(-1, 1)[:, None] * towards
    weights = cameras.halves.prod(axis=1).take(view)
    normals *= np.where(facing < 0, -1.0, 1.0)[:, None]
    return Sample(
        points,
        normals,
        towards,
        weights / weights.sum(),
        shape.areas.take(face),
        *_everywhere(shape),
        *_creases(shape),
    )


def _everywhere(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    points, faces = spread_over(shape.vertices, shape.triangles, shape.areas, INSIDE_POINTS)
    return points, shape.normals.take(faces, axis=0)


def _creases(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    nothing = np.empty((0, 3)), np.empty((0, 3))
    if shape.is_rough:
        return nothing
    # Edges are matched by where their ends lie, so that it does not matter whether the mesh is welded.
    x, y, z = shape.vertices.T
    keys = np.sin(x * 12.9 + y * 78.2 + z * 37.7) + x * 0.31 + y * 0.57 + z * 0.83
    starts, ends = shape.triangles.ravel(), shape.triangles[:, [1, 2, 0]].ravel()
    edge_keys = keys.take(starts) + keys.take(ends)
    order = np.argsort(edge_keys)
    paired = np.flatnonzero(np.diff(edge_keys.take(order)) == 0)
    first, second = order.take(paired), order.take(paired + 1)
    bend = np.einsum(
        "ij,ij->i", shape.normals.take(first // 3, axis=0), shape.normals.take(second // 3, axis=0)
    )
    sharp = np.ones(len(order), bool)
    sharp[second] = False
    sharp[first[np.abs(bend) > cosine(CREASE_DEGREES)]] = False
    if not sharp.any():
        return nothing
    origins = shape.vertices.take(starts[sharp], axis=0)
    sides = shape.vertices.take(ends[sharp], axis=0) - origins
    # The root favours short edges, and so handles and feet.
    chosen = evenly_by_weight(np.sqrt(lengths(sides)), CREASE_POINTS)
    along = np.arange(CREASE_POINTS)[:, None] * 0.618034 % 1
    return origins[chosen] + along * sides[chosen], unit(sides[chosen])
