"""Decision trees as the arrays that `core.estimators.forest_votes` reads."""

from __future__ import annotations

import numpy as np

from .parallel import Record

# For each node, in depth-first order: its feature, threshold, right child (0 or less in a leaf) and value.
Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def tree_arrays(trees: list[Tree]) -> Record:
    feature, exact, right, value = (np.concatenate(column) for column in zip(*trees, strict=True))
    sizes = [len(tree[0]) for tree in trees]
    leaf = right <= 0
    # Rounded down, a 32-bit threshold splits 32-bit features just as the 64-bit one does.
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    return {
        "tree_roots": np.cumsum([0, *sizes[:-1]]),
        "tree_feature": np.where(leaf, 0, feature).astype(np.min_scalar_type(feature.max())),
        "tree_value": np.where(leaf, value.astype(np.float32), threshold),
        "tree_skip": np.where(leaf, 0, right - np.concatenate([np.arange(n) for n in sizes])).astype(
            np.int32
        ),
    }
