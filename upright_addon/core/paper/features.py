"""The eight features of section 4.2. The shape has radius 1 and its centre of mass at the origin."""

from __future__ import annotations

import numpy as np

from ..bases import Base, area_and_centre, edge_lines, outline
from ..measured import Hull, Shape, Views
from ..vectors import centroids, cosine, lengths, unit

NAMES = (
    "stability",
    "coincidence",
    "collinearity",
    "base_symmetry",
    "face_parallelism",
    "base_parallelism",
    "visibility",
    "base_area",
)
PIXELS = 128
PARALLEL = cosine(5)
CONTACT = 0.01  # how far above the supporting plane the actual base reaches
FEWEST_VIEWS = 0.05  # a face seen from a smaller share of the views is occluded


def describe(shape: Shape, hull: Hull, views: Views, polygons: list[Base], bases: list[Base]) -> np.ndarray:
    """(len(bases), 8) features in the order of NAMES. `polygons` are all the hull's supporting polygons."""
    middles = centroids(shape.vertices, shape.triangles)
    surface = shape.areas.sum()
    visible = max(_visible_area(shape, views.faces), 1e-30)
    rows = []
    for base in bases:
        shadow = outline(hull.points @ base.frame[:2].T)
        parallel = np.abs(shape.normals @ base.up) > PARALLEL
        touching = parallel & (middles @ base.up < base.height + CONTACT)
        contact_area = shape.areas[touching].sum()
        if contact_area > 0:
            contact = shape.areas[touching] @ middles[touching] / contact_area
        else:
            contact = shape.points[shape.points @ base.up < base.height + CONTACT].mean(axis=0)
        points = np.array(
            [(0, 0), area_and_centre(shadow)[1], area_and_centre(base.polygon)[1], base.frame[:2] @ contact]
        )
        spread = points - points.mean(axis=0)
        across_best_line = np.linalg.eigh(spread.T @ spread)[1][:, 0]
        opposite = sum(other.area for other in polygons if other.up @ base.up < -PARALLEL)
        rows.append(
            (
                _stability(base.polygon, shadow),
                lengths(spread).mean(),
                np.abs(spread @ across_best_line).mean(),
                lengths(points[3] - points[2]),
                shape.areas[parallel].sum() / surface,
                opposite / hull.areas.sum(),
                _visible_area(shape, np.where(_covered(views, base), -1, views.faces)) / visible,
                contact_area / surface,
            )
        )
    return np.array(rows)


def _stability(polygon: np.ndarray, shadow: np.ndarray) -> float:
    """The least ratio of the two outlines' distances from the origin, which falls on a corner of one."""
    directions = unit(np.concatenate([polygon, shadow]))
    nearness = []
    for normals, offsets in (edge_lines(polygon), edge_lines(shadow)):
        if offsets.min() <= 0:
            return 0.0
        nearness.append((directions @ normals.T / offsets).max(axis=1))
    return float(min((nearness[1] / nearness[0]).min(), 1.0))


def _visible_area(shape: Shape, faces: np.ndarray) -> float:
    seen = np.zeros((len(faces), len(shape.areas) + 1), bool)  # the last column takes the empty pixels
    for marks, image in zip(seen, faces, strict=True):
        marks[image] = True
    return float(shape.areas[seen[:, :-1].sum(axis=0) >= FEWEST_VIEWS * len(faces)].sum())


def _covered(views: Views, base: Base) -> np.ndarray:
    """(v, rows, columns) mask of the pixels whose rays meet the supporting polygon before the shape."""
    frames = views.cameras.frames
    across, along = views.cameras.pixel_centres()
    corners = base.polygon @ base.frame[:2] + base.height * base.up
    x, y = (frames[:, :2] @ corners.T).transpose(1, 0, 2)[:, :, None]  # (v, 1, k) each
    rise = np.roll(y, -1, axis=2) - y
    part = (along[:, :, None] - y) / np.where(rise == 0, 1e-30, rise)
    crossing, crosses = x + part * (np.roll(x, -1, axis=2) - x), (part >= 0) & (part <= 1)
    left = np.where(crosses, crossing, np.inf).min(axis=2, keepdims=True)
    right = np.where(crosses, crossing, -np.inf).max(axis=2, keepdims=True)
    left[frames[:, 2] @ base.up >= 0] = np.inf  # from above, the polygon is behind the shape
    return (across[:, None] >= left) & (across[:, None] <= right)
