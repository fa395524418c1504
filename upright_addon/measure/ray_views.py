"""Face-ID images by casting one ray per pixel."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ..core.measured import Cameras, Shape


def face_ids(shape: Shape, cameras: Cameras) -> np.ndarray:
    """(v, rows, columns) triangle indices, -1 where nothing is seen."""
    tree = BVHTree.FromPolygons(list(_rows(shape.vertices)), list(_rows(shape.triangles)), all_triangles=True)
    towards = cameras.frames[:, 2]
    starts = cameras.pixel_points() + 2 * towards[:, None, None]
    faces = np.empty(starts.shape[:3], np.int32)
    for image, view, direction in zip(faces, starts, -towards, strict=True):
        hits = map(tree.ray_cast, _rows(view.reshape(-1, 3)), repeat(Vector(direction)))
        image.flat = [-1 if face is None else face for face in map(itemgetter(2), hits)]
    return faces


def _rows(array: np.ndarray) -> Iterator[tuple]:
    """Tuples of numbers, unlike lists, are soon left alone by the garbage collector."""
    return zip(*array.T.tolist(), strict=True)
