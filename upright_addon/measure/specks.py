"""Find stray specks: tiny pieces that float clear of everything else."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from ..core.groups import component_labels
from ..core.vectors import extent, lengths, pick, spread_over, used_vertices

PROBES = 6000
_PROBES_APART = 6  # every so many are enough to find the bulk
CELLS_ACROSS = 48  # pieces less than a cell apart always count as one
SPECK_SHARE, SPECK_CELLS = 0.004, 3  # a speck has less of the surface than this, and spans no more cells
FAR_SHARE = 0.03  # well outside the shape, larger pieces go too
REACH = 1.5  # "well outside", in sizes from the middle
MOST_DROPPED = 0.2  # past this share the small pieces are the shape, as in foliage

# The 13 neighbours of a cell that follow it, those across its faces first.
_AHEAD = np.array(
    sorted((s for s in itertools.product((-1, 0, 1), repeat=3) if s > (0, 0, 0)), key=np.count_nonzero)
)

Links = tuple[np.ndarray, np.ndarray]


class _Grid:
    """Cubic cells around the bulk of the probes. Whatever lies far outside lands in the outermost cells."""

    def __init__(self, probes: np.ndarray, everything: np.ndarray, cells_across: float) -> None:
        trim = int(len(probes) * FAR_SHARE)
        ranks = [trim, len(probes) - 1 - trim]
        low, high = np.partition(probes.T.astype(np.float32), ranks)[:, ranks].T.astype(float)
        self.middle = (low + high) / 2
        self.cell = max(float(lengths(high - low)), 1e-30) / cells_across
        self.reach = int(REACH * cells_across)
        # Only the cells that the shape spans are kept, and an empty one all around them.
        ends = ((np.array(extent(everything)) - self.middle) / self.cell).clip(-self.reach, self.reach)
        self.first, last = np.rint(ends).astype(int) + np.array([[-2], [2]])
        self.shape = last - self.first + 1
        self.strides = np.array([self.shape[1] * self.shape[2], self.shape[2], 1])

    def keys(self, points: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(points), np.int32)
        for column, middle, first, side in zip(
            points.T, self.middle, self.first, self.shape.tolist(), strict=True
        ):
            steps = (column - middle) * (1 / self.cell)
            steps.clip(-self.reach, self.reach, out=steps)
            steps += 0.5 - first
            keys *= side
            keys += steps.astype(np.int32)
        return keys

    def marked(self, *keys: np.ndarray) -> np.ndarray:
        marks = np.zeros(self.shape.prod(), bool)
        for some in keys:
            marks[some] = True
        return marks


def mesh_specks(vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(m,) mask of the triangles that belong to specks."""
    probes, probed = spread_over(vertices, triangles, areas, PROBES)
    grid = _Grid(probes[::_PROBES_APART], vertices, CELLS_ACROSS)
    vertex_keys, probe_keys = grid.keys(vertices), grid.keys(probes)
    used = used_vertices(vertices, triangles)
    cells = np.flatnonzero(grid.marked(vertex_keys[used], probe_keys))
    keys = vertex_keys.take(triangles[:, 0])

    def spans() -> Iterator[Links]:
        """A long triangle joins the cells that it spans, though no probe may lie between them."""
        yield keys.take(probed), probe_keys
        for corner in triangles.T[1:]:
            yield keys, vertex_keys.take(corner)

    stray = _stray_cells(grid, cells, spans(), keys, areas)
    return grid.marked(cells[stray]).take(keys) if stray.any() else np.zeros(len(keys), bool)


def cloud_specks(points: np.ndarray) -> np.ndarray:
    """(n,) mask of the points that belong to specks."""
    probes = pick(
        points, np.random.default_rng(0).choice(len(points), min(len(points), 4 * PROBES), replace=False)
    )
    # A sparse cloud needs larger cells, or its thin parts would fall to pieces.
    grid = _Grid(probes, points, min(CELLS_ACROSS, max(np.sqrt(len(probes)) / 2.5, 2)))
    keys = grid.keys(probes)
    cells = np.flatnonzero(grid.marked(keys))
    body = cells[~_stray_cells(grid, cells, (), keys, np.ones(len(keys)))]
    steps = (_AHEAD @ grid.strides)[:, None]
    return ~grid.marked(body, body + steps, body - steps).take(grid.keys(points))


def _stray_cells(
    grid: _Grid, cells: np.ndarray, links: Iterable[Links], keys: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Mask over `cells`, given pairs of cells known to be joined and the surface that lies at `keys`."""
    steps = (_AHEAD @ grid.strides)[:, None]
    beside = ((np.tile(cells, len(some)), (cells + some).ravel()) for some in (steps[:3], steps[3:]))
    piece, piece_at = np.arange(len(cells)), np.full(grid.shape.prod(), -1, np.int32)
    piece_at[cells] = piece
    # Most shapes are one piece after the first few links, and then the rest need not be looked at.
    for starts, ends in itertools.chain(beside, links):
        first, second = piece_at.take(starts), piece_at.take(ends)
        apart = np.flatnonzero((first != second) & (second >= 0))
        piece = component_labels(len(cells), first.take(apart), second.take(apart)).take(piece)
        if not piece.any():
            return np.zeros(len(cells), bool)
        piece_at[cells] = piece

    share = np.bincount(piece_at.take(keys), weights, len(cells))[piece] / weights.sum()
    places = np.stack(np.unravel_index(cells, grid.shape), axis=1) + grid.first
    wide = np.abs(places - places[piece]).max(axis=1) > SPECK_CELLS
    near = lengths(places) < grid.reach
    is_wide, is_near = (np.bincount(piece, flags, len(cells))[piece] > 0 for flags in (wide, near))
    far = ~is_near & (share < FAR_SHARE)
    stray = far | (~is_wide & (share < SPECK_SHARE))
    first_cells = piece == np.arange(len(cells))
    for chosen in (stray, far):
        if share[chosen & first_cells].sum() <= MOST_DROPPED:
            return chosen
    return np.zeros(len(cells), bool)
