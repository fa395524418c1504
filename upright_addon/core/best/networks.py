"""Run the networks on the four poses of each axis for the price of one.

The poses only reorder the features, in sets of four that swap places. Split into their even and odd parts by
a Walsh-Hadamard transform of size four, the features meet each first-layer weight once, and the same
transform of the products gives all four poses.
"""

from __future__ import annotations

import functools

import numpy as np

from ..estimators import ALL_MEMBERS, LAST_MEMBER, Arrays, layers_in, network_output, product
from .features import flips

# The Hadamard matrix. For each part, the sign of each pose: even in y and z, odd in y, odd in z, odd in both.
_SIGNS = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32)


def prepared(model: Arrays) -> Arrays:
    """The stored arrays, with the first layers of all networks in the form that `network_outputs` takes."""
    weights, width = model["weights0"], len(model["mean"])
    arrays = {**model, "offsets": model["biases0"] - (model["mean"] * model["scale"]) @ weights}
    for part, (signs, sets) in enumerate(zip(_SIGNS, _sets(), strict=True)):
        # An older model reads only the start of the vector: the features added since get no weight.
        stored = sets.clip(max=width - 1)
        repeats = np.count_nonzero(sets == sets[0], axis=0)
        factors = (signs[:, None] * model["scale"][stored] * (sets < width) / (4 * repeats)).astype(
            np.float32
        )
        arrays[f"part{part}"] = np.array(
            [np.einsum("pk,pkh->kh", factors, own[stored]).T for own in weights], order="C"
        )
    # Ranking fixes only the differences between scores, so that of the mean features serves as their zero.
    average = network_output(layers_in(model, members=LAST_MEMBER), np.zeros((1, width), np.float32))
    return arrays | {"average_score": average[..., :2].mean()}


def network_outputs(model: Arrays, features: np.ndarray, members: slice = ALL_MEMBERS) -> np.ndarray:
    """(axes, k): the score of each axis, that of its opposite, and the log odds of each trait. They are
    averaged over the networks and over the four poses that one axis stands for."""
    offsets, parts = model["offsets"][members], []
    for part, (signs, sets) in enumerate(zip(_SIGNS, _sets(), strict=True)):
        weights = model[f"part{part}"][members].reshape(offsets.size, -1)
        parts.append(product(signs @ features.take(sets, axis=1).astype(np.float32), weights.T))
    hidden = np.maximum(_SIGNS @ np.stack(parts, axis=1) + offsets.ravel(), 0)
    hidden = hidden.reshape(-1, *offsets.shape).transpose(1, 0, 2)
    outputs = network_output(layers_in(model, members=members)[1:], hidden).mean(axis=0, dtype=np.float64)
    upright, reversed_ = outputs.reshape(len(features), 2, 2, -1).mean(axis=2).transpose(1, 0, 2)
    reversed_[:, :2] = reversed_[:, [1, 0]]
    return (upright + reversed_) / 2


@functools.cache
def _sets() -> list[np.ndarray]:
    """For each part, (4, k) sets of features. What a flip leaves in place has no part odd in that flip."""
    sets = flips()[:, flips().min(axis=0) == flips()[0]]
    return [sets[:, signs @ (sets == sets[0]) != 0] for signs in _SIGNS]
