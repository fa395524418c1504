"""Find the vertices, edges or triangles that lie in the same place, however the mesh is welded."""

from __future__ import annotations

import numpy as np

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_FEW_KEYS = 100_000  # the first 16 bits of so many are nearly enough to put them in order


def place_keys(vertices: np.ndarray) -> np.ndarray:
    """(n,) 64-bit hashes, equal for vertices in the same place. Sums of them name edges and triangles."""
    bits = (vertices.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 makes -0 into 0
    keys: np.ndarray = bits[:, 0] * _MIXERS[:1] + bits[:, 1] * _MIXERS[1:2] + bits[:, 2] * _MIXERS[2:]
    # Unscrambled, their sums would collide as sums of grid coordinates do.
    keys ^= keys >> np.uint64(31)
    keys *= _MIXERS[:1]
    return keys ^ (keys >> np.uint64(29))


def sorted_with_repeats(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the (n,) hashes, and the places in that order whose hash is that of the place before."""
    # Sorting numbers that carry their index in their last bits takes a fifth of the time of `argsort`.
    last_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = keys & ~last_bits
    packed |= np.arange(len(keys), dtype=np.uint64)
    # On 16 bits numpy has a radix sort, and it leaves so little that both take a quarter of the time of one.
    if len(keys) <= _FEW_KEYS:
        packed = packed.take((packed >> np.uint64(48)).astype(np.uint16).argsort(kind="stable"), mode="clip")
    packed.sort(kind="stable" if len(keys) <= _FEW_KEYS else None)
    packed &= last_bits
    order = packed.view(np.int64)
    ordered = keys.take(order, mode="clip")
    return order, np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
