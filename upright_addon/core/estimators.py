"""Evaluate fitted scikit-learn estimators from plain arrays, so that the add-on needs only numpy."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

Arrays = Mapping[str, np.ndarray]

ALL_MEMBERS, LAST_MEMBER = slice(None), slice(-1, None)  # of an ensemble. The last has seen all authors

_FEW_ROWS = 4
_STEPS_AT_ONCE = 3  # down the trees, before those that have reached a leaf are set aside


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


def forest_votes(model: Arrays, features: np.ndarray) -> np.ndarray:
    """The mean leaf value of all trees for each row of `features`.

    Nodes are in depth-first order: a left child follows its parent, the right one is `tree_skip` further
    on. A leaf has no skip, and its `tree_value` is its vote, not a threshold.
    """
    feature, value, skip = model["tree_feature"], model["tree_value"], model["tree_skip"]
    roots = model["tree_roots"].astype(np.intp)
    flat = features.astype(np.float32).ravel()  # as scikit-learn does
    node = np.tile(roots, len(features))
    row_start = np.repeat(np.arange(len(features)) * features.shape[1], len(roots))
    leaves, walking = node.copy(), np.arange(len(node))
    while len(node):
        for _ in range(_STEPS_AT_ONCE):
            to_right = skip.take(node)
            is_left = flat.take(row_start + feature.take(node)) <= value.take(node)
            node += to_right - is_left * (to_right - (to_right > 0))
        leaves[walking] = node
        left = np.flatnonzero(skip.take(node) > 0)
        node, row_start, walking = node.take(left), row_start.take(left), walking.take(left)
    return value.take(leaves).reshape(len(features), -1).mean(axis=1, dtype=np.float64)


def network_output(layers: Sequence[tuple[np.ndarray, np.ndarray]], inputs: np.ndarray) -> np.ndarray:
    """A multi-layer perceptron with ReLU, given each layer's weights and biases."""
    for weights, biases in layers[:-1]:
        inputs = np.maximum(product(inputs, weights) + biases, 0)
    weights, biases = layers[-1]
    return inputs @ weights + biases


def product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`rows @ weights`. For that BLAS first copies the weights, which a few rows do not repay."""
    if rows.shape[-2] > _FEW_ROWS:
        return (weights.swapaxes(-1, -2) @ rows.swapaxes(-1, -2)).swapaxes(-1, -2)
    return (rows[..., None, :] @ weights[..., None, :, :])[..., 0, :]


def with_the_other_members(
    mean_of: Callable[[slice], np.ndarray], of_the_last: np.ndarray, members: int
) -> np.ndarray:
    """The mean over a whole ensemble whose last member has been asked already."""
    if members == 1:
        return of_the_last
    return (mean_of(slice(-1)) * (members - 1) + of_the_last) / members


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def layers_in(
    model: Arrays, prefix: str = "", members: slice = ALL_MEMBERS
) -> list[tuple[np.ndarray, np.ndarray]]:
    """An ensemble's layers for `network_output`, which then gives (networks, rows, outputs)."""
    depth = sum(name.startswith(prefix + "weights") for name in model)
    return [
        (model[f"{prefix}weights{at}"][members], model[f"{prefix}biases{at}"][members, None])
        for at in range(depth)
    ]
