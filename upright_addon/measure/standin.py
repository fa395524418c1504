"""Turn any input into a stand-in of bounded size that does not depend on its pose, scale or specks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.measured import Shape
from ..core.vectors import area_vectors, centroids, extent, lengths, principal_axes, spread_over, sum_by, unit
from ..errors import UprightError
from . import thinning
from .patches import patches
from .specks import cloud_specks, mesh_specks

FEWEST_POINTS = 64  # fewer bare vertices outline no surface
THINNEST = 1e-5  # of the radius; Blender's 32-bit coordinates cannot tell less from nothing
EXACT_POINTS = 2000
ROUGH_EDGE = 0.12  # of the radius: a mesh with hardly any longer edges is taken for a scan


@dataclass(frozen=True)
class StandIn:
    shape: Shape
    axes: np.ndarray  # (3, 3): `direction @ axes` takes a direction of the shape to the input's frame
    strays: np.ndarray  # indices of the input's vertices that were left out
    is_flat: bool


def stand_in(vertices: np.ndarray, triangles: np.ndarray) -> StandIn:
    vertices = _near_origin(vertices)
    kept = np.zeros(len(vertices), bool)
    if len(triangles):
        triangles, areas = _surface(vertices, triangles)
        kept[triangles] = True
        centre, axes = _mass_frame(vertices, triangles, areas)
    else:
        if len(vertices) < FEWEST_POINTS:
            raise UprightError(f"it has no faces, and {len(vertices)} points are too few for a point cloud")
        kept = ~cloud_specks(vertices)
    if not kept.all():
        vertices, triangles = vertices.compress(kept, axis=0), (np.cumsum(kept) - 1).take(triangles)
    if not len(triangles):
        centre = vertices.mean(axis=0)
        axes = principal_axes(vertices - centre, np.ones(len(vertices)))

    vertices = (vertices - centre) @ axes.T
    vertices /= max(lengths(vertices).max(), 1e-300)
    low, high = extent(vertices)
    thin_sides = np.count_nonzero(high - low < THINNEST)
    if thin_sides > 1:
        raise UprightError("it is only a line")
    shape = (
        _mesh_shape(vertices, triangles, areas) if len(triangles) else patches(thinning.thin_cloud(vertices))
    )
    return StandIn(shape, axes, np.flatnonzero(~kept), bool(thin_sides))


def _near_origin(vertices: np.ndarray) -> np.ndarray:
    """The bulk of the vertices brought to about unit size, whatever the outliers do."""
    some = vertices[:: max(len(vertices) // 1000, 1)]
    vertices = vertices / 2 - np.median(some, axis=0) / 2  # halved, so that the difference cannot overflow
    size = np.abs(vertices).max()
    if size == 0:
        raise UprightError("it has no size: all its vertices lie at one point (is its scale zero?)")
    vertices /= size
    return vertices


def _surface(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles that count and their areas: none that is repeated, collapsed or part of a speck."""
    triangles = thinning.distinct_triangles(thinning.place_keys(vertices), triangles)
    areas = lengths(area_vectors(vertices, triangles))
    if not len(areas) or areas.max() == 0:
        raise UprightError("its faces have no area: it is only a line or a point")
    triangles, areas = _only(areas > areas.max() * 1e-14, triangles, areas)
    return _only(~mesh_specks(vertices, triangles, areas), triangles, areas)


def _only(kept: np.ndarray, triangles: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (triangles, areas) if kept.all() else (triangles.compress(kept, axis=0), areas[kept])


def _mass_frame(
    vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The surface's centre of mass and principal axes, the same however it is cut into triangles."""
    middles = centroids(vertices, triangles)
    centre = areas @ middles / areas.sum()
    # A triangle's second moment is that of 3/4 of its area at its middle and 1/12 at each corner.
    at_corners = np.bincount(triangles.ravel(), np.repeat(areas, 3), len(vertices)) / 12
    axes = principal_axes(
        np.concatenate([middles, vertices]) - centre, np.concatenate([areas * 0.75, at_corners])
    )
    return centre, axes


def _mesh_shape(vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray) -> Shape:
    points, faces = spread_over(vertices, triangles, areas, EXACT_POINTS)
    exact = points, unit(area_vectors(vertices, triangles.take(faces, axis=0)))
    vertices, triangles = thinning.thin_mesh(vertices, triangles)
    vectors = area_vectors(vertices, triangles)
    areas = lengths(vectors)
    sides = vertices.take(triangles, axis=0) - vertices.take(triangles[:, [1, 2, 0]], axis=0)
    is_rough = bool(areas @ (lengths(sides) > ROUGH_EDGE).any(axis=1) < 0.05 * areas.sum())
    if is_rough:
        vectors = area_vectors(_smoothed(vertices, triangles), triangles)
    return Shape(vertices, triangles, unit(vectors), areas, vertices, is_rough=is_rough, exact=exact)


def _smoothed(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The vertices with their noise averaged away, which would otherwise drown the normals."""
    welded = np.unique(thinning.place_keys(vertices), return_inverse=True)[1]
    corners = welded.take(triangles).ravel()
    uses = np.bincount(corners)[:, None]
    for _ in range(2):
        middles = np.repeat(centroids(vertices, triangles), 3, axis=0)
        vertices = (sum_by(corners, middles) / uses).take(welded, axis=0)
    return vertices
