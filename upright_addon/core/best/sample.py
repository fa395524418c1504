"""The surface sample: one point for each pixel of the views, whether they show a mesh or a cloud."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..measured import Hull, Shape, Views
from ..vectors import centroids, evenly_by_weight

AIMED_POINTS = 3200
INSIDE_POINTS = 600


@dataclass(frozen=True)
class Sample:
    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3) turned towards the viewer, so a mesh's own winding never matters
    towards: np.ndarray  # (n, 3) the viewer
    weights: np.ndarray  # (n,) the pixel's area; sums to 1
    face_areas: np.ndarray  # (n,)
    inside_points: np.ndarray  # (k, 3) spread evenly over all the surface, hidden parts included
    inside_normals: np.ndarray  # (k, 3) of either sign


def pixels_for(shape: Shape, hull: Hull, views: int) -> int:
    """An image size that gives about AIMED_POINTS: a spindly shape fills fewer pixels than a solid one."""
    filled = 0.75 * (1 - np.exp(-1.2 * shape.areas.sum() / hull.areas.sum()))
    return int(np.clip(np.round(np.sqrt(AIMED_POINTS / views / max(filled, 1e-9))), 13, 28))


def surface_sample(shape: Shape, views: Views) -> Sample:
    cameras = views.cameras
    seen = views.faces >= 0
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
        points, normals, towards, weights / weights.sum(), shape.areas.take(face), *_everywhere(shape)
    )


def _everywhere(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    faces = evenly_by_weight(shape.areas, INSIDE_POINTS)
    shares = np.random.default_rng(0).dirichlet(np.ones(3), INSIDE_POINTS)
    corners = shape.vertices.take(shape.triangles.take(faces, axis=0), axis=0)
    return np.einsum("pc,pci->pi", shares, corners), shape.normals.take(faces, axis=0)
