"""Build a seeded shape out of simple solids. +Z is up, the front faces -Y, and units are about metres."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from upright_addon.core.vectors import frame_about, unit

from ..meshes import Mesh, joined

Option = TypeVar("Option")
Span = float | tuple[float, float]  # from and to, or a length centred on zero

_BOX_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)), float)


def split_quads(quads: np.ndarray) -> np.ndarray:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def grid_quads(rows: int, columns: int, *, wrap: bool) -> np.ndarray:
    index = np.arange(rows * columns).reshape(rows, columns)
    if wrap:
        index = np.column_stack([index, index[:, 0]])
    return np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)


class Kit:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.parts: list[Mesh] = []
        self.sides = self.pick(8, 12, 16, 24, 24)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def count(self, fewest: int, most: int) -> int:
        return int(self.random.integers(fewest, most + 1))

    def chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def pick(self, *options: Option) -> Option:
        return options[self.random.integers(len(options))]

    def mesh(self) -> Mesh:
        return joined(self.parts)

    @contextmanager
    def placed(
        self, at: ArrayLike = (0, 0, 0), *, x: float = 0, y: float = 0, z: float = 0, scale: ArrayLike = 1
    ) -> Iterator[None]:
        """What is built inside is scaled, turned by these degrees about the origin, then moved."""
        start = len(self.parts)
        yield
        turn = Rotation.from_euler("xyz", (x, y, z), degrees=True).as_matrix()
        self.parts[start:] = [((v * scale) @ turn.T + at, t) for v, t in self.parts[start:]]

    @contextmanager
    def both_sides(self) -> Iterator[None]:
        """What is built inside is also mirrored in X."""
        start = len(self.parts)
        yield
        self.parts += [(v * (-1, 1, 1), t[:, ::-1]) for v, t in self.parts[start:]]

    def box(self, x: Span, y: Span, z: Span, *, soft: float = 0, top: ArrayLike = 1) -> None:
        """`soft` is the radius of its edges; `top` scales the upper face."""
        spans = np.array([span if isinstance(span, tuple) else (-span / 2, span / 2) for span in (x, y, z)])
        middle, half = spans.mean(axis=1), np.abs(spans[:, 1] - spans[:, 0]) / 2
        if soft:
            vertices, triangles = _rounded_box(half, np.minimum(soft, half * 0.98))
        else:
            vertices, triangles = _SIGNS * half, split_quads(_BOX_QUADS)
        vertices[:, :2] *= 1 + (np.asarray(top) - 1) * (vertices[:, 2:] / max(half[2], 1e-9) + 1) / 2
        self.parts.append((vertices + middle, triangles))

    def ball(self, at: ArrayLike, radii: ArrayLike) -> None:
        steps = np.linspace(0, np.pi, 7)
        with self.placed(at, scale=radii):
            self.lathe(list(zip(np.sin(steps), -np.cos(steps), strict=True)), sides=min(self.sides, 12))

    def lathe(self, profile: Sequence[tuple[float, float]], *, sides: int = 0, square: float = 2) -> None:
        """Spin (radius, height) pairs about Z. A larger `square` makes the circles more like squares."""
        sides = sides or self.sides
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        ring /= (
            np.abs(ring).max()
            if sides == 4
            else (np.abs(ring) ** square).sum(axis=1, keepdims=True) ** (1 / square)
        )
        vertices = np.concatenate([np.column_stack([ring * r, np.full(sides, z)]) for r, z in profile])
        self.parts.append((vertices, split_quads(grid_quads(len(profile), sides, wrap=True))))

    def rod(self, start: ArrayLike, end: ArrayLike, radius: float, *, tip: float = 1, sides: int = 8) -> None:
        along = np.subtract(end, start, dtype=float)
        length = float(np.linalg.norm(along))
        self.lathe([(0, 0), (radius, 0), (radius * tip, length), (0, length)], sides=sides)
        vertices, triangles = self.parts.pop()
        self.parts.append((vertices @ frame_about(unit(along + (0, 0, 1e-12))) + start, triangles))

    def path(self, points: Sequence[ArrayLike], radius: float) -> None:
        for start, end in itertools.pairwise(points):
            self.rod(start, end, radius, sides=6)

    def limb(self, joints: Sequence[ArrayLike], radius: float, taper: float = 0.7) -> None:
        for index, (start, end) in enumerate(itertools.pairwise(joints)):
            self.rod(start, end, radius * taper**index, tip=taper)

    def ring(self, radius: float, thickness: float) -> None:
        steps = np.linspace(0, 2 * np.pi, 7)
        profile = zip(radius + thickness * np.cos(steps), thickness * np.sin(steps), strict=True)
        self.lathe(list(profile), sides=max(self.sides, 16))

    def legs(self, width: float, depth: float, height: float, thickness: float) -> None:
        """Four legs of one random style, inside a centred rectangle."""
        sides, tip = self.pick(4, 4, 10), self.pick(1, 1, self.between(0.45, 0.9))
        splay = self.pick(0, 0, 0, self.between(0.03, 0.2)) * height
        turned = sides > 4 and self.chance(0.25)
        with self.both_sides():
            for side in (-1, 1):
                x, y = (width - thickness) / 2, side * (depth - thickness) / 2
                self.rod(
                    (x, y, height), (x + splay, y + side * splay, 0), thickness / 2, tip=tip, sides=sides
                )
                if turned:
                    self.ball((x + splay * 0.3, y + side * splay * 0.3, height * 0.7), thickness * 0.8)

    def star_base(self, radius: float) -> None:
        """The foot of a swivel chair."""
        count, castors = self.pick(4, 5, 5), self.pick(0, 0.03, 0.03)
        for arm in range(count):
            with self.placed(z=360 * arm / count):
                self.rod((0, 0, 0.1 + castors), (0, radius, 0.02 + 2 * castors), 0.02, sides=4)
                if castors:
                    self.ball((0, radius, castors), castors)


def _rounded_box(half: np.ndarray, radii: np.ndarray) -> Mesh:
    """A sphere cut into its octants and pulled apart."""
    quarter = np.linspace(0, np.pi / 2, 3)
    around = np.concatenate([quarter + turn * np.pi / 2 for turn in range(4)])
    rise = np.concatenate([quarter - np.pi / 2, quarter])[:, None]
    sphere = np.stack(
        np.broadcast_arrays(np.cos(rise) * np.cos(around), np.cos(rise) * np.sin(around), np.sin(rise)), -1
    )
    octant = np.broadcast_arrays(
        np.repeat([1, -1, -1, 1], 3), np.repeat([1, 1, -1, -1], 3), np.repeat([[-1], [1]], 3, 0)
    )
    vertices = (sphere * radii + np.stack(octant, -1) * (half - radii)).reshape(-1, 3)
    caps = np.array([[9, 6, 3, 0], [60, 63, 66, 69]])
    return vertices, split_quads(np.concatenate([grid_quads(6, 12, wrap=True), caps]))
