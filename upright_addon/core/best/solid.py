"""Features of the space that the shape takes up: cavities, shelves, legs, and what supports what.

They are blocks as `features` defines them, read off a coarse grid over the bounding box. A grid is an
(a, y, z) array of numbers, whose bits are the cells along x. That takes half the time of booleans.
"""

from __future__ import annotations

import numpy as np

CELLS = 12

BLOCKS = {
    "side_view": (1, CELLS, CELLS),  # how wide it is, seen from the side
    "front_view": (CELLS // 2, 1, CELLS),  # how deep it is, seen from the front
    "top_and_bottom": (CELLS // 4, CELLS // 2, 2),  # how near it comes to the floor and to the lid of its box
    "slices": (4, 1, CELLS),  # each level's surface, volume, width and number of pieces
    "slice_ends": (1, 2, CELLS),  # how far each level reaches forwards and back
    "cavities": (10, 1, 12),  # empty space, by height and by the walls, floor and roof around it
    "ledges": (2, 1, 2 * CELLS),  # level faces by height, in the open or under something
}
_Y, _Z = 1, 2  # a grid's axes
_BITS = 1 << np.arange(CELLS, dtype=np.int16)
_ONES = np.ones(CELLS, np.float32)

# Tables with an entry for each row of cells that there can be.
_CELLS_OF = np.arange(1 << CELLS)[:, None] & _BITS > 0
_COUNT = _CELLS_OF.sum(axis=1, dtype=np.float32)
_FROM_THE_FIRST = np.logical_or.accumulate(_CELLS_OF, axis=1) @ _BITS
_UP_TO_THE_LAST = np.logical_or.accumulate(_CELLS_OF[:, ::-1], axis=1) @ _BITS[::-1]
_WIDTH = (_CELLS_OF * np.abs(np.linspace(-1, 1, CELLS))).max(axis=1)
# The mean of the two sides of the mirror plane, from the middle outwards.
_FOLDED = np.add(_CELLS_OF[:, CELLS // 2 :], _CELLS_OF[:, CELLS // 2 - 1 :: -1], dtype=np.float32) / 2


def describe(cells: np.ndarray, tilt: np.ndarray) -> dict[str, np.ndarray]:
    """From each point's (a, 3, n) cell and whether it faces (a, n) down (0), sideways (1) or up (2)."""
    count = len(cells)
    down, sideways, up = _grids(cells, tilt)
    filled = down | sideways | up

    # The cells that are filled or have something to their left, to their right, and so on.
    left, right = _FROM_THE_FIRST.take(filled), _UP_TO_THE_LAST.take(filled)
    (front, back), (floored, roofed) = _cast_along(filled, _Y), _cast_along(filled, _Z)
    solid = left & right & front & back & floored & roofed
    over, under = np.zeros_like(filled), np.zeros_like(filled)
    over[..., 1:], under[..., :-1] = floored[..., :-1], roofed[..., 1:]

    width = _WIDTH.take(filled)
    reach = _ONES @ _FOLDED.take(np.array([floored, roofed]), axis=0)  # (end, a, y, x)
    reach = reach[:, :, ::2] + reach[:, :, 1::2]
    ledges = _per_slice(np.array([[down & ~over, up & ~under], [down & over, up & under]]))
    slices = [_per_slice(filled), _per_slice(solid), width.max(axis=_Y), _pieces(solid) / 8 + 0.25]
    return {
        "side_view": width,
        "front_view": _FOLDED.take(front & back, axis=0).sum(axis=_Y).transpose(0, 2, 1) / CELLS,
        "top_and_bottom": (reach[..., ::2] + reach[..., 1::2]).transpose(1, 3, 2, 0) / (4 * CELLS),
        "slices": np.concatenate(slices, axis=1),
        "slice_ends": np.concatenate([_ONES @ (front > 0), _ONES @ (back > 0)], axis=1) / CELLS,
        "cavities": _cavities(~filled, (left, right, front, back), floored, roofed),
        "ledges": ledges.transpose(2, 0, 3, 1).reshape(count, -1),
    }


def _grids(cells: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """(3, a, y, z), one for each tilt."""
    rows = (tilt * CELLS + cells[:, 1]) * CELLS + cells[:, 2]
    marks = np.zeros((len(cells), 3, CELLS, CELLS, 16), bool)
    marks.ravel()[rows * 16 + cells[:, 0] + np.arange(len(cells))[:, None] * marks[0].size] = True
    return np.packbits(marks, bitorder="little").view("<i2").reshape(marks.shape[:-1]).swapaxes(0, 1)


def _cast_along(grid: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Its cells with their shadows, in light from either end of the axis."""
    backwards = np.bitwise_or.accumulate(np.flip(grid, axis), axis)
    return np.bitwise_or.accumulate(grid, axis), np.flip(backwards, axis)


def _counts(grid: np.ndarray) -> np.ndarray:
    """(..., y, z) to the (..., z) cells in each level."""
    return _ONES[: grid.shape[-2]] @ _COUNT.take(grid)


def _per_slice(grid: np.ndarray) -> np.ndarray:
    return np.sqrt(_counts(grid)) / CELLS


def _pieces(solid: np.ndarray) -> np.ndarray:
    """Each slice's Euler number, pieces less holes: 4 through the legs of a chair, 0 through a cup."""
    across, along = solid & solid >> 1, solid[:, 1:] & solid[:, :-1]
    return _counts(solid) - _counts(across) - _counts(along) + _counts(along & along >> 1)


def _cavities(
    empty: np.ndarray, walls: tuple[np.ndarray, ...], floored: np.ndarray, roofed: np.ndarray
) -> np.ndarray:
    """Empty space by height and by what surrounds it: with a floor and four walls it would hold water,
    with a floor and three it is a seat, with a roof as well it is a shelf."""
    at_least = np.zeros((len(walls) + 2, *empty.shape), empty.dtype)  # so many walls
    at_least[0] = empty
    for wall in walls:
        at_least[1:] |= at_least[:-1] & wall
    exactly = at_least[:-1] & ~at_least[1:]
    levels = _counts(np.array([floored & ~roofed, roofed & ~floored, floored & roofed])[:, None] & exactly)
    bands = levels[..., ::2] + levels[..., 1::2]
    # In each band the pairs are (floor alone, roof alone) and (both, both again), so reversing z swaps them.
    return np.sqrt(bands[[[0, 1], [2, 2]]].transpose(3, 0, 2, 4, 1) / (2 * CELLS**2))
