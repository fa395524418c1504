"""Propose the axes that could be vertical, each with a heading. Either end of an axis can be up."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..bases import edge_lines, outline, planar_regions
from ..measured import Hull, Shape
from ..vectors import (
    cosine,
    cross,
    dots,
    evenly_by_weight,
    frame_about,
    lengths,
    pick,
    principal_axes,
    second_moment,
    unit,
)
from .sample import Sample
from .symmetry import Symmetry, mirrors

MOST_FIRM_AXES = 16  # from faces, edges, bases and moments
MOST_AXES = 22  # with those for shapes that have little of these
SAME_DEGREES = 5.0
LOOSE_SAME_DEGREES = 7.0  # a loose axis is worth its cost only farther from the others
WIDEST_GAP = 20  # degrees between two axes in the mirror plane: the true up is then within 10 of one
BOXY_SHARE = 0.45  # of the surface, on the strongest planes: such a shape stands on a firm axis
SHEET_THICKNESS = 0.5  # of its width: a rough shape this flat may be a tile of land
SOURCES = ("plane", "edge", "cross", "base", "principal", "normal_moment", "side_box")
LOOSE_SOURCES = ("tile", "tip")


@dataclass(frozen=True)
class Axes:
    frames: np.ndarray  # (a, 3, 3) rows: across the best mirror plane, along it, and the axis
    nearness: np.ndarray  # (a, len(SOURCES + LOOSE_SOURCES)) from 0 to 1: how closely each source agrees

    def among(self, rows: slice | list[int] | np.ndarray) -> Axes:
        return Axes(self.frames[rows], self.nearness[rows])

    def joined(self, others: Axes) -> Axes:
        return Axes(np.vstack([self.frames, others.frames]), np.vstack([self.nearness, others.nearness]))

    def agreement(self) -> np.ndarray:
        """(a,) how many of the firm sources agree on each."""
        return self.nearness[:, : len(SOURCES)].sum(axis=1)

    def likeliest_first(self) -> Axes:
        return self.among(np.argsort(-self.agreement(), kind="stable"))

    def crosswise(self) -> Axes:
        """With their headings turned by a quarter."""
        return Axes(self.frames[:, [1, 0, 2]] * [[-1], [1], [1]], self.nearness)


def propose(shape: Shape, hull: Hull, sample: Sample, symmetry: Symmetry) -> Axes:
    normals = pick(sample.normals, evenly_by_weight(sample.weights, 1000))
    planes = dominant_directions(normals, 4, 10 if shape.is_rough else 3)
    edges = np.empty((0, 3)) if shape.is_rough else dominant_directions(_edge_directions(shape), 3, 3)
    moment = principal_axes(second_moment(sample.normals, sample.weights))
    strong = np.concatenate([planes[:2], edges[:2], np.eye(3), moment])
    mirror = strong[symmetry.scores(mirrors(strong)).argmax()]
    crosses = np.concatenate(
        [cross(planes[:1], planes[1:3]), cross(mirror, np.concatenate([edges[:2], planes[:2]]))]
    )
    crosses = unit(crosses[lengths(crosses) > 0.5])
    bases = _resting_normals(hull)
    side_box = _side_box(hull, mirror)

    tile, tips = _tile_axis(shape, hull), _tips(hull)

    sources = (planes, edges, crosses, bases, np.eye(3), moment, side_box, tile, tips)
    by_trust = [
        planes[:3],
        bases[:1],
        edges,
        crosses,
        bases[1:4],
        np.eye(3),
        moment,
        side_box,
        planes[3:],
        bases[4:],
    ]
    axes = _distinct(np.concatenate(by_trust), SAME_DEGREES)[:MOST_FIRM_AXES]
    if (np.abs(normals @ planes[:3].T) > cosine(3)).any(axis=1).mean() < BOXY_SHARE:
        for loose in (*tile, *tips):
            if np.abs(axes @ loose).max() < cosine(LOOSE_SAME_DEGREES):
                axes = np.vstack([axes, loose])
        axes = np.vstack([axes, _pitches(axes, mirror)])[:MOST_AXES]
    belongs = np.repeat(np.eye(len(sources)), [len(source) for source in sources], axis=0)
    closest = (np.abs(np.concatenate(sources) @ axes.T)[..., None] * belongs[:, None]).max(axis=0)
    nearness = np.exp(-np.degrees(np.arccos(np.minimum(closest, 1))) / 4)
    return Axes(_with_headings(axes, normals, hull, symmetry), nearness)


def dominant_directions(directions: np.ndarray, most: int, degrees: float) -> np.ndarray:
    """Up to `most` lines, strongest first, around which the (n, 3) unit `directions` crowd."""
    seeds = directions[:: max(len(directions) // 128, 1)]
    agreement = seeds.astype(np.float32) @ directions.T.astype(np.float32)
    closeness = np.abs(agreement)
    closeness -= np.float32(cosine(degrees))
    np.maximum(closeness, np.zeros(len(directions), np.float32), out=closeness)
    strength = closeness @ np.ones(len(directions), np.float32)
    found = []
    for _ in range(most):
        best = strength.argmax()
        if strength[best] <= 0:
            break
        found.append((closeness[best] * np.sign(agreement[best])) @ directions)
        strength[np.abs(seeds @ seeds[best]) > cosine(2 * degrees)] = 0
    return unit(np.reshape(found, (-1, 3)))


def _edge_directions(shape: Shape) -> np.ndarray:
    """Edges, each as often as its length asks. A triangle's longest is left out: it is mostly a diagonal."""
    some = shape.triangles[:: len(shape.triangles) // 4000 + 1]
    corners = shape.vertices.T.take(some.T, axis=1)
    sides = (corners - corners[:, [1, 2, 0]]).reshape(3, -1).T
    weights = lengths(sides).reshape(3, -1)
    weights[weights.argmax(axis=0), np.arange(len(some))] = 0
    return unit(pick(sides, evenly_by_weight(weights.ravel(), 600)))


def _resting_normals(hull: Hull) -> np.ndarray:
    """The normals of the hull's largest flat regions that the centre of mass lies over, or nearly."""
    region, normals = planar_regions(hull, 14)
    corners = hull.points[hull.triangles.T]
    belongs = region == np.arange(len(normals))[:, None]
    weights = belongs * hull.areas
    areas = dots(weights, np.maximum(normals @ hull.normals.T - cosine(5), 0))
    middles = weights @ corners.sum(axis=0) / np.maximum(3 * weights.sum(axis=1, keepdims=True), 1e-30)
    aside = middles - normals * dots(middles, normals)[:, None]
    nearest = np.where(belongs, (corners @ aside.T).min(axis=0).T, np.inf).min(axis=1)
    balanced = nearest < 0.05 * lengths(aside) + 1e-9
    return _distinct(normals[np.argsort(-areas * np.where(balanced, 1, 0.1))], SAME_DEGREES)[:7]


def _side_box(hull: Hull, mirror: np.ndarray) -> np.ndarray:
    """The sides of the smallest rectangle around the shape, seen square on to its mirror plane."""
    plane = frame_about(mirror)[:2]
    polygon = outline(hull.points @ plane.T)
    if len(polygon) < 3:
        return plane
    normals = edge_lines(polygon)[0]  # that rectangle has a side along one of the edges
    sides = np.stack([normals, normals[:, ::-1] * (-1, 1)], axis=1)
    return sides[np.ptp(sides @ polygon.T, axis=2).prod(axis=1).argmin()] @ plane


def _tile_axis(shape: Shape, hull: Hull) -> np.ndarray:
    """(0 or 1, 3): a tile of land is cut along plumb planes, so their cross product is up even on a slope."""
    if not shape.is_rough:
        return np.empty((0, 3))
    _, width, thickness = np.ptp(hull.points, axis=0)
    rim = np.abs(hull.normals[:, 2]) < cosine(50)
    if thickness > SHEET_THICKNESS * width or not hull.areas[rim].any():
        return np.empty((0, 3))
    cuts = dominant_directions(hull.normals[rim][evenly_by_weight(hull.areas[rim], 200)], 3, 6)
    axes = cross(cuts[:1], cuts[1:])
    return unit(axes[lengths(axes) > cosine(30)][:1])


def _tips(hull: Hull) -> np.ndarray:
    """(at most 2, 3) towards the corners farthest from the centre: a trunk's foot, a stem, a lamp's cord."""
    return _distinct(unit(hull.points[np.argsort(-lengths(hull.points))[:40]]), 30)[:2]


def _pitches(axes: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Axes that fill the gaps between those in the mirror plane, widest first. A head may be held at any."""
    plane = frame_about(mirror)[:2]
    x, y = plane @ axes[np.abs(axes @ mirror) < cosine(90 - SAME_DEGREES)].T
    if not len(x):
        return np.empty((0, 3))
    starts = np.sort(np.arctan2(y, x) % np.pi)
    gaps = np.diff(starts, append=starts[0] + np.pi)
    angles = [
        angle
        for gap, start in sorted(zip(gaps, starts, strict=True), reverse=True)
        for angle in np.linspace(start, start + gap, int(np.degrees(gap) / WIDEST_GAP) + 2)[1:-1]
    ]
    return np.column_stack([np.cos(angles), np.sin(angles)]) @ plane


def _distinct(directions: np.ndarray, degrees: float) -> np.ndarray:
    alike = np.abs(directions @ directions.T) > cosine(degrees)
    kept, is_covered = [], np.zeros(len(directions), bool)
    for index in range(len(directions)):
        if not is_covered[index]:
            kept.append(index)
            is_covered |= alike[index]
    return directions[kept]


def _with_headings(axes: np.ndarray, normals: np.ndarray, hull: Hull, symmetry: Symmetry) -> np.ndarray:
    """For each axis, the level direction that is most like the normal of a mirror plane and of walls."""
    options = np.concatenate([axes, np.eye(3)])
    walls = (np.abs(options @ normals.T) > cosine(10)).mean(axis=1)
    merit = (
        symmetry.scores(mirrors(options))
        + 0.3 * np.sqrt(walls)
        + 0.03 * np.ptp(options @ hull.points.T, axis=1)
    )
    tilt = np.abs(axes @ options.T)
    across = options[(merit - 3 * np.maximum(tilt - 0.03, 0)).argmax(axis=1)]
    along = unit(cross(axes, across))
    return np.stack([cross(along, axes), along, axes], axis=1)
