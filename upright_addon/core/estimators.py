"""Evaluate fitted scikit-learn estimators from plain arrays, so that the add-on needs only numpy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

Arrays = Mapping[str, np.ndarray]


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)


def forest_votes(model: Arrays, features: np.ndarray) -> np.ndarray:
    """The mean leaf value of all trees for each row of `features`.

    Nodes are in depth-first order: a left child follows its parent, the right one is `tree_skip` further
    on. A leaf has no skip, and its `tree_value` is its vote, not a threshold.
    """
    feature, value, skip = model["tree_feature"], model["tree_value"], model["tree_skip"]
    features = features.astype(np.float32)  # as scikit-learn does
    rows = np.arange(len(features))[:, None]
    node = np.tile(model["tree_roots"], (len(features), 1))
    while (to_right := skip[node]).any():
        node += np.where(features[rows, feature[node]] <= value[node], to_right > 0, to_right)
    return value[node].mean(axis=1, dtype=np.float64)


def network_output(layers: Sequence[tuple[np.ndarray, np.ndarray]], inputs: np.ndarray) -> np.ndarray:
    """A multi-layer perceptron with ReLU, given each layer's weights and biases."""
    for weights, biases in layers[:-1]:
        inputs = np.maximum(inputs @ weights + biases, 0)
    weights, biases = layers[-1]
    return inputs @ weights + biases


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
