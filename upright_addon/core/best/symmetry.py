"""How nearly a mirror or a turn about the centre of mass leaves the shape as it is."""

from __future__ import annotations

import numpy as np

from ..measured import Shape
from ..vectors import cross, dots, evenly_by_weight, extent, frame_about, lengths, pick, unit
from .sample import Sample

CELLS = 16
PROBES = 320
TWIN_GAP = 0.015  # of the radius
_BLOCK = 32  # probes whose distances the processor's cache holds
_TWIN_PROBES, _MOST_RANKED = 128, 2000  # ranking more points by height would not spread the probes better


def mirrors(normals: np.ndarray) -> np.ndarray:
    """(n, 3, 3) reflections in the planes with these unit normals."""
    return np.eye(3) - 2 * normals[:, :, None] * normals[:, None, :]


class Symmetry:
    """A coarse, quick test: which share of the sample lands in a cell that the sample occupies."""

    def __init__(self, sample: Sample) -> None:
        low, high = extent(sample.points)
        size = np.maximum(high - low, 0.02) * 1.02
        self._scale = (CELLS / size).astype(np.float32)[:, None]
        self._start = (CELLS / 2 + 1 - (low + high) / 2 * CELLS / size).astype(np.float32)[:, None]
        self._occupied = np.zeros((CELLS + 2) ** 3, bool)
        points = sample.points.T.astype(np.float32)
        self._occupied[self._cells(points)] = True
        self._probes = points.take(evenly_by_weight(sample.weights, PROBES), axis=1)

    def scores(self, matrices: np.ndarray) -> np.ndarray:
        """(..., 3, 3) matrices to (...) shares."""
        moved = (matrices.reshape(-1, 3).astype(np.float32) @ self._probes).reshape(*matrices.shape[:-1], -1)
        return self._occupied.take(self._cells(moved)) @ np.full(PROBES, 1 / PROBES)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        steps = (points * self._scale + self._start).astype(np.int16).clip(0, CELLS + 1)
        return (steps[..., 0, :] * (CELLS + 2) + steps[..., 1, :]) * (CELLS + 2) + steps[..., 2, :]


class _Nearest:
    """Finds which of (n, 3) points is nearest to each of a few probes, by one matrix product."""

    def __init__(self, points: np.ndarray) -> None:
        self._columns = np.vstack([points.T, -dots(points, points) / 2], dtype=np.float32)

    def to(self, probes: np.ndarray) -> np.ndarray:
        rows = np.ones((len(probes), 4), np.float32)
        rows[:, :3] = probes
        blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
        return np.concatenate([(block @ self._columns).argmax(axis=1) for block in blocks])


def fitted_mirror(
    normal: np.ndarray, points: np.ndarray, normals: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """Move a mirror plane until it takes a noisy surface onto itself. Gives its normal, the share that it
    fits, and the (3, 3) covariance of the normal, which is large about the axis of a round shape."""
    probes, points, normals = points[1::16], points[::2], normals[::2]
    offset, search = 0.0, _Nearest(points)
    for _ in range(3):
        heights = probes @ normal - offset
        mirrored = probes - 2 * heights[:, None] * normal
        nearest = search.to(mirrored)
        gaps, facing = mirrored - points[nearest], normals[nearest]
        errors = dots(gaps, facing)
        weights = (dots(gaps, gaps) < 0.1**2) / (1 + (errors / TWIN_GAP) ** 2)
        sides, along = frame_about(normal)[:2], facing @ normal
        slopes = 2 * np.vstack([-(sides @ probes.T) * along - heights * (sides @ facing.T), along])
        inverse = np.linalg.inv((slopes * weights) @ slopes.T + 0.01 * np.eye(3))
        step = inverse @ (slopes @ (weights * errors))
        normal, offset = unit(normal - step[:2] @ sides), offset - step[2]
    return normal, float(weights.mean()), sides.T @ inverse[:2, :2] @ sides * len(probes)


def are_twins(shape: Shape, first: np.ndarray, second: np.ndarray, heading: np.ndarray) -> bool:
    """Whether the shape looks the same with either direction up, down to its small parts.

    `heading` is a level direction of the shape when `first` is up.
    """
    swaps = [mirrors(unit(first - second)[None])[0]]
    if first @ second < -0.99:
        swaps += [-np.eye(3), *-mirrors(np.array([heading, cross(first, heading)]))]
    else:
        swaps += [-mirrors(unit(first + second)[None])[0]]
    points = shape.points.astype(np.float32)
    probes, search = _at_all_heights(points, first), _Nearest(points)

    def land_on_points(moved: np.ndarray) -> bool:
        return bool(lengths(moved - points[search.to(moved)]).max() < TWIN_GAP)

    # A few probes at a time, since the first few mostly settle it.
    moves = (probes @ swap.T.astype(np.float32) for swap in swaps)
    return any(all(land_on_points(moved[start::8]) for start in range(min(len(moved), 8))) for moved in moves)


def _at_all_heights(points: np.ndarray, up: np.ndarray) -> np.ndarray:
    """A few of the points, evenly from the lowest to the highest."""
    heights = points @ up.astype(np.float32)
    some = np.arange(0, len(points), len(points) // _MOST_RANKED + 1)
    ranked = some[np.argsort(heights[some])]
    ranked[[0, -1]] = heights.argmin(), heights.argmax()
    return pick(points, ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _TWIN_PROBES)).astype(int)])
