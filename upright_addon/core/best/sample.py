"""The surface sample: one point for each pixel of the views, whether they show a mesh or a cloud."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import UprightError
from ..hashing import place_keys, sorted_with_repeats
from ..measured import Hull, Shape, Views
from ..vectors import centroids, cosine, dots, evenly_by_weight, lengths, pick, spread_over, unit

AIMED_POINTS, FEWEST_POINTS = 3200, 8
INSIDE_POINTS = 600
CREASE_POINTS, CREASE_DEGREES = 1500, 20
_ALONG = np.arange(CREASE_POINTS)[:, None] * 0.618034 % 1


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
    seen = np.flatnonzero(views.faces >= 0)
    if len(seen) < FEWEST_POINTS:
        raise UprightError("its faces are too small or thin to be seen")
    view, face = seen // cameras.pixels**2, views.faces.take(seen)
    towards, normals = pick(cameras.frames[:, 2], view), pick(shape.normals, face)
    facing = dots(normals, towards)
    points = centroids(shape.vertices, pick(shape.triangles, face))
    if not shape.is_rough:  # a rough shape's faces are small, and its normals are not their planes'
        on_ray = pick(cameras.pixel_points(), seen)
        depth = dots(points - on_ray, normals) / np.where(facing == 0, 1, facing)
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
    return points, pick(shape.normals, faces)


def _creases(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    nothing = np.empty((0, 3)), np.empty((0, 3))
    if shape.is_rough:
        return nothing
    # Edge e of triangle t is number e * m + t, and ends where the edge m further on starts.
    starts, count = shape.triangles.T.ravel(), len(shape.triangles)
    keys = place_keys(shape.vertices).take(starts, mode="clip")
    order, repeats = sorted_with_repeats(keys + np.roll(keys, -count))
    first, second = order.take(repeats - 1), order.take(repeats)
    normals = np.tile(shape.normals.T.astype(np.float32), 3).T
    bend = dots(pick(normals, first), pick(normals, second))
    is_sharp = np.ones(len(order), bool)
    is_sharp[first] = np.abs(bend) <= cosine(CREASE_DEGREES)
    is_sharp[second] = False
    sharp = np.flatnonzero(is_sharp)
    if not len(sharp):
        return nothing
    origins = pick(shape.vertices, starts.take(sharp))
    sides = pick(shape.vertices, starts.take(sharp + count, mode="wrap")) - origins
    # The root favours short edges, and so handles and feet.
    chosen = evenly_by_weight(np.sqrt(lengths(sides)), CREASE_POINTS)
    sides = pick(sides, chosen)
    return pick(origins, chosen) + _ALONG * sides, unit(sides)
