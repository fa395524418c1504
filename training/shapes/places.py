"""Rooms and land, as a scanner gives them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from . import seating, storage
from .kit import Kit, grid_quads, split_quads

_FURNITURE = (
    *(seating.bed, seating.sofa, seating.chair, seating.chair, storage.table, storage.desk),
    *(storage.wardrobe, storage.dresser, storage.counter, storage.shelf),
)


def room(k: Kit) -> None:
    w, d, h = k.between(3, 8), k.between(3, 6), k.between(2.3, 3.3)
    corners = np.array([[-w, -d], [w, -d], [w, d], [-w, d]]) / 2
    for z in (0, h)[: 1 + k.chance(0.65)]:
        k.parts.append((np.column_stack([corners, np.full(4, z)]), split_quads(np.array([[0, 1, 2, 3]]))))
    for side in range(4):
        long, away = (w, d / 2) if side % 2 == 0 else (d, w / 2)
        with k.placed(z=90 * side):
            _wall(k, long, away, h)
            for _ in range(k.count(0, 2) + (side == 0)):
                with k.placed((k.between(-0.5, 0.5) * (long - 2), 0, 0)):
                    piece = Kit(k.random)
                    k.pick(*_FURNITURE)(piece)
                    vertices, triangles = piece.mesh()
                    back = away - vertices[:, 1].max() - k.pick(0.02, 0.02, k.between(0, 1))
                    k.parts.append((vertices + (0, back, -vertices[:, 2].min()), triangles))
    if k.chance(0.3):
        k.ball((0, 0, h - 0.3), 0.2)


def _wall(k: Kit, long: float, away: float, h: float) -> None:
    """A sheet, perhaps with a door or a window left out of it."""
    middle, half = k.between(-0.25, 0.25) * long, k.between(0.4, 0.7)
    sill = k.pick(0, k.between(0.7, 1.1))
    x, z = np.meshgrid([-long / 2, middle - half, middle + half, long / 2], [0, sill, 2.1, h])
    quads = grid_quads(4, 4, wrap=False)
    quads = np.delete(quads, 4, axis=0) if k.chance(0.5) else quads
    k.parts.append((np.column_stack([x.ravel(), np.full(16, away), z.ravel()]), split_quads(quads)))


def terrain(k: Kit) -> None:
    """Erosion leaves land low and flat in the valleys, and steep towards the peaks."""
    rows, columns = k.count(30, 60), k.count(30, 60)
    scale = k.between(3, 10)
    noise = [
        ndimage.gaussian_filter(k.random.normal(size=(rows, columns)), scale / 2**octave)
        for octave in range(4)
    ]
    heights = sum(layer / layer.std() * k.between(0.3, 0.5) ** octave for octave, layer in enumerate(noise))
    if k.chance(0.3):
        heights = heights / 2 - np.abs(np.roll(noise[0], rows // 2, axis=0)) / noise[0].std()
    heights = ((heights - np.min(heights)) / np.ptp(heights)) ** k.between(1.3, 3)
    heights = np.maximum(heights, np.quantile(heights, k.pick(0, 0, k.between(0.05, 0.4))))
    y, x = np.mgrid[:rows, :columns]
    vertices = np.column_stack([x.ravel(), y.ravel(), heights.ravel() * rows * k.between(0.06, 0.35)])
    k.parts.append((vertices, split_quads(grid_quads(rows, columns, wrap=False))))
