"""Fit one network that ranks an object's candidates against each other.

It reads one axis and gives three numbers: a score for either end, and whether the shape has an upright.
scikit-learn has no ranking loss. But its squared error has the gradient `output - target`, so a target of
`output - g` makes it follow any gradient g: here that of a softmax over the object's candidates.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.neural_network import MLPRegressor

from upright_addon.core.best.features import BLOCK_SIZES, flips
from upright_addon.core.estimators import network_output, sigmoid, softmax

from .parallel import Record
from .table import Table

Layers = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...] = (384, 128)
    steps: int = 1500
    objects: int = 192  # per step
    axes: int = 4  # per object: its true axis and its likeliest rivals
    learning_rate: float = 7e-4
    decay: float = 2.5e-4  # of the weights, per step
    dropout: float = 0.2  # of single features
    block_dropout: float = 0.15
    smoothing: float = 0.02
    natural_weight: float = 0.3


def standardisation(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The features' mean and the factor that gives them unit spread, both the same in all four poses."""
    some = table.features[:: len(table.features) // 5000 + 1][:, flips()].astype(np.float32)
    return some.mean(axis=(0, 1)), 1 / (some.std(axis=(0, 1)) + 8)


def fit_network(
    table: Table, weights: np.ndarray, settings: Settings, seed: int, progress: Callable[[], object]
) -> MLPRegressor:
    """Cases are drawn in proportion to `weights`. The result's weights are averaged over the last steps."""
    random = np.random.default_rng(seed)
    mean, scale = standardisation(table)
    masks = _dropout_masks(settings, random) * scale
    count, each = settings.objects, settings.axes
    network = MLPRegressor(
        hidden_layer_sizes=settings.hidden,
        alpha=0,
        batch_size=count * each,
        learning_rate_init=settings.learning_rate,
        shuffle=False,
        random_state=seed,
    )
    # Among several right candidates, the nearer to the true up is the better.
    tilt = np.degrees(np.arccos(np.abs(table.directions[..., 2]).clip(max=1)))
    wanted = table.right * np.exp(-((tilt / 4) ** 2))
    natural = table.kinds != "none"
    ranked = natural & table.right.any(axis=(1, 2))
    rivalry = np.where(table.rows >= 0, 0.0, -np.inf)  # each axis's last score
    draws = random.choice(len(weights), (settings.steps, count), p=weights / weights.sum())

    averages: list[np.ndarray] = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        network.partial_fit(
            np.zeros((count * each, len(mean)), np.float32), np.zeros((count * each, 3), np.float32)
        )
        parameters = [*network.coefs_, *network.intercepts_]
        for step, drawn in enumerate(draws):
            priority = rivalry[drawn] / 2 + random.gumbel(size=(count, rivalry.shape[1]))
            priority[np.arange(count), wanted[drawn].sum(axis=2).argmax(axis=1)] += 1000 * ranked[drawn]
            chosen = drawn[:, None], np.argsort(-priority, axis=1)[:, :each]
            start = random.integers(len(masks) - count)
            inputs = (_flipped(table.features[table.rows[chosen]]) - mean) * masks[
                start : start + count, None
            ]
            inputs = inputs.reshape(count * each, -1)
            outputs = network_output(layers_of(network), inputs).reshape(count, each, 3)

            ends = _unflipped(outputs[..., :2])
            present = table.rows[chosen] >= 0
            rivalry[chosen] = np.where(present, ends.max(axis=2) - ends.mean(axis=(1, 2))[:, None], -np.inf)
            chances = softmax(np.where(present[..., None], ends, -1e9).reshape(count, -1))
            target = wanted[chosen].reshape(count, -1) + 1e-12
            target /= target.sum(axis=1, keepdims=True)
            target += settings.smoothing * (
                np.repeat(present, 2, axis=1) / (2 * present.sum(axis=1, keepdims=True)) - target
            )
            gradient = np.empty_like(outputs)
            gradient[..., :2] = _unflipped(((chances - target) * ranked[drawn, None]).reshape(count, each, 2))
            gradient[..., 2] = (
                (sigmoid(outputs[..., 2]) - natural[drawn, None]) * settings.natural_weight / each
            )
            network.partial_fit(inputs, (outputs - gradient).reshape(-1, 3))

            if step % 8 == 0:
                for layer in network.coefs_:
                    layer *= 1 - 8 * settings.decay
                averages = averages or [parameter.copy() for parameter in parameters]
                for average, parameter in zip(averages, parameters, strict=True):
                    average += (parameter - average) * min(1.0, 40 / (step + 1))
            progress()
    for average, parameter in zip(averages, parameters, strict=True):
        parameter[...] = average
    return network


def layers_of(network: MLPRegressor) -> Layers:
    return list(zip(network.coefs_, network.intercepts_, strict=True))


def _flipped(features: np.ndarray) -> np.ndarray:
    """Each quarter of the (objects, axes, f) batch in one of the four poses."""
    return np.concatenate(
        [part.take(order, axis=2) for part, order in zip(np.split(features, 4), flips(), strict=True)]
    )


def _unflipped(ends: np.ndarray) -> np.ndarray:
    """The second half of a batch is upside down, so its two ends have changed places."""
    upright, reversed_ = np.split(ends, 2)
    return np.concatenate([upright, reversed_[..., ::-1]])


def _dropout_masks(settings: Settings, random: np.random.Generator, count: int = 4096) -> np.ndarray:
    """A stock of masks to take slices of, which is far quicker than drawing new ones for each step."""
    blocks = random.random((count, len(BLOCK_SIZES))) >= settings.block_dropout
    kept = np.repeat(blocks, BLOCK_SIZES, axis=1) & (
        random.random((count, sum(BLOCK_SIZES))) >= settings.dropout
    )
    return (kept / ((1 - settings.dropout) * (1 - settings.block_dropout))).astype(np.float32)


def network_arrays(networks: list[MLPRegressor], mean: np.ndarray, scale: np.ndarray) -> Record:
    arrays = {"mean": mean, "scale": scale}
    for layer in range(len(networks[0].coefs_)):
        arrays[f"weights{layer}"] = np.array([network.coefs_[layer] for network in networks], np.float16)
        arrays[f"biases{layer}"] = np.array([network.intercepts_[layer] for network in networks])
    return arrays
