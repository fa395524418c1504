"""Find stray specks: tiny pieces that float clear of everything else."""

from __future__ import annotations

import itertools

import numpy as np

from ..core.vectors import lengths, spread_over

PROBES = 6000
CELLS_ACROSS = 48  # pieces less than a cell apart always count as one
SPECK_SHARE, SPECK_CELLS = 0.004, 3  # a speck has less of the surface than this, and spans no more cells
FAR_SHARE = 0.03  # well outside the shape, larger pieces go too
REACH = 1.5  # "well outside", in sizes from the middle
MOST_DROPPED = 0.2  # past this share the small pieces are the shape, as in foliage

_AHEAD = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])
_AROUND = np.concatenate([_AHEAD, -_AHEAD])


class _Grid:
    """Cubic cells around the bulk of the probes. Whatever lies far outside lands in the outermost cells."""

    def __init__(self, probes: np.ndarray, cells_across: float) -> None:
        ordered = np.sort(probes.T)
        trim = int(len(probes) * FAR_SHARE)
        low, high = ordered[:, trim], ordered[:, -1 - trim]
        self.middle = (low + high) / 2
        self.cell = max(float(lengths(high - low)), 1e-30) / cells_across
        self.reach = int(REACH * cells_across)
        self.side = 2 * self.reach + 3
        self.strides = np.array([self.side**2, self.side, 1])

    def keys(self, points: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(points), np.int32)
        for column, middle in zip(points.T, self.middle, strict=True):
            steps = ((column - middle) / self.cell).clip(-self.reach, self.reach) + (self.reach + 1.5)
            keys = keys * self.side + steps.astype(np.int32)
        return keys


def mesh_specks(vertices: np.ndarray, triangles: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(m,) mask of the triangles that belong to specks."""
    probes, probed = spread_over(vertices, triangles, areas, PROBES)
    grid = _Grid(probes, CELLS_ACROSS)
    vertex_keys = grid.keys(vertices)
    corners = vertex_keys.take(triangles)
    # A long triangle joins the cells that it spans, though no probe may lie between them.
    starts = np.concatenate([corners[:, 0], corners[:, 0], corners[probed, 0]])
    ends = np.concatenate([corners[:, 1], corners[:, 2], grid.keys(probes)])
    cells = _distinct(np.concatenate([corners[:, 0], ends]), grid)
    apart = starts != ends
    stray = _stray_cells(grid, cells, (starts[apart], ends[apart]), corners[:, 0], areas)
    return _marked(cells[stray], grid)[corners[:, 0]]


def cloud_specks(points: np.ndarray) -> np.ndarray:
    """(n,) mask of the points that belong to specks."""
    probes = points[np.random.default_rng(0).choice(len(points), min(len(points), 4 * PROBES), replace=False)]
    # A sparse cloud needs larger cells, or its thin parts would fall to pieces.
    grid = _Grid(probes, min(CELLS_ACROSS, max(np.sqrt(len(probes)) / 2.5, 2)))
    keys = grid.keys(probes)
    cells = _distinct(keys, grid)
    no_links = (keys[:0], keys[:0])
    body = cells[~_stray_cells(grid, cells, no_links, keys, np.ones(len(keys)))]
    beside_body = (body[:, None] + _AROUND @ grid.strides).ravel()
    return ~_marked(np.concatenate([body, beside_body]), grid)[grid.keys(points)]


def _marked(keys: np.ndarray, grid: _Grid) -> np.ndarray:
    marks = np.zeros(grid.side**3, bool)
    marks[keys] = True
    return marks


def _distinct(keys: np.ndarray, grid: _Grid) -> np.ndarray:
    return np.flatnonzero(_marked(keys, grid))


def _stray_cells(
    grid: _Grid,
    cells: np.ndarray,
    links: tuple[np.ndarray, np.ndarray],
    keys: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Mask over `cells`, given pairs of cells known to be joined and the surface that lies at `keys`."""
    number = np.zeros(grid.side**3, np.int32)  # from 1; 0 is an empty cell
    number[cells] = np.arange(1, len(cells) + 1)
    beside = number.take(cells[:, None] + _AHEAD @ grid.strides)
    cell, step = np.nonzero(beside)
    first = np.concatenate([cell, number.take(links[0]) - 1])
    second = np.concatenate([beside[cell, step], number.take(links[1])]) - 1
    piece = connected_pieces(len(cells), first, second)
    if not piece.any():
        return np.zeros(len(cells), bool)

    share = np.bincount(piece[number.take(keys) - 1], weights, len(cells))[piece] / weights.sum()
    places = np.stack(np.unravel_index(cells, (grid.side,) * 3), axis=1) - (grid.reach + 1)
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


def connected_pieces(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links from `first` to `second` join it to."""
    piece = np.arange(count)
    while len(first):
        piece[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(shorter := piece.take(piece), piece):
            piece = shorter
        first, second = piece.take(first), piece.take(second)
        apart = first != second
        first, second = first[apart], second[apart]
    return piece
