"""Fit the default method: one network for each fold of the authors, calibrated on the folds they left out."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from upright_addon.core.best.scorer import answers, ensemble_outputs, log_odds
from upright_addon.core.estimators import softmax

from .corpus import GENERATED, Entry
from .curriculum import case_weights, training_table
from .network import Settings, fit_network, standardisation
from .parallel import Record
from .table import Table

FOLDS = 5
PASSES = 30  # how often a network sees each case, on average


def fit(entries: list[Entry], cache: Path, shapes: int) -> Record:
    table = training_table(entries, cache, shapes)
    settings = Settings()
    settings = replace(settings, steps=max(PASSES * len(table.cases) // settings.objects, 50))
    fold = folds(table)
    model = fit_ensemble(table, [case_weights(table) * (fold != k) for k in range(FOLDS)], settings)
    return model | calibration(table, held_out_outputs(model, table, fold))


def folds(table: Table) -> np.ndarray:
    """The fold that leaves each case out, with all its author's work; -1 for generated shapes."""
    real = np.flatnonzero(table.groups != GENERATED)
    fold = np.full(len(table.cases), -1)
    for index, (_, left_out) in enumerate(GroupKFold(FOLDS).split(real, groups=table.groups[real])):
        fold[real[left_out]] = index
    return fold


def fit_ensemble(table: Table, weights: list[np.ndarray], settings: Settings) -> Record:
    bar = tqdm(total=len(weights) * settings.steps, desc="networks", unit="step", mininterval=1)
    # Threads share the table, and numpy lets them run side by side.
    with bar, threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        networks = pool.map(
            lambda seed: fit_network(table, weights[seed], settings, seed, bar.update), range(len(weights))
        )
        return network_arrays(list(networks), *standardisation(table))


def network_arrays(networks: list[MLPRegressor], mean: np.ndarray, scale: np.ndarray) -> Record:
    arrays = {"mean": mean, "scale": scale}
    for layer in range(len(networks[0].coefs_)):
        arrays[f"weights{layer}"] = np.array([network.coefs_[layer] for network in networks], np.float16)
        arrays[f"biases{layer}"] = np.array([network.intercepts_[layer] for network in networks])
    return arrays


def held_out_outputs(model: Record, table: Table, fold: np.ndarray) -> dict[int, np.ndarray]:
    """For each case that a fold left out, the (axes, 3) outputs of that fold's network."""
    model = {name: array.astype(np.float32) for name, array in model.items()}
    outputs = {}
    for case in np.flatnonzero((fold >= 0) & (table.forms != "varied")):
        rows = table.rows[case]
        outputs[int(case)] = ensemble_outputs(
            model, table.features[rows[rows >= 0]], slice(fold[case], fold[case] + 1)
        )
    return outputs


def calibration(table: Table, outputs: dict[int, np.ndarray]) -> Record:
    cases = np.array(list(outputs))
    natural = table.kinds[cases] != "none"
    scores = np.full((len(cases), table.right[0].size), -1e3)
    for row, output in zip(scores, outputs.values(), strict=True):
        row[: 2 * len(output)] = output[:, :2].ravel()
    right = table.right[cases].reshape(len(cases), -1)

    def surprise(sharpness: float) -> float:
        return -np.log((softmax(scores * sharpness) * right).sum(axis=1)[natural] + 1e-3).mean()

    sharpness = minimize_scalar(surprise, bounds=(0.3, 3)).x
    directions = table.directions[cases].reshape(len(cases), -1, 3)
    ranked = [answers(d, chances) for d, chances in zip(directions, softmax(scores * sharpness), strict=True)]
    won = np.array([row[chosen[0]] for row, (chosen, _) in zip(right, ranked, strict=True)])
    chance = np.array([chances[0] for _, chances in ranked])
    for form, kind in (
        ("clean", "standing"),
        ("clean", "other"),
        ("sampled", "standing"),
        ("scanned", "standing"),
    ):
        if (among := (table.forms[cases] == form) & (table.kinds[cases] == kind)).any():
            print(f"Cross-validated, {form} {kind}: {won[among].mean():.1%} of {among.sum()}")
    # Twins are found from the geometry, which is not at hand here, so reversible shapes would mislead.
    usual = np.isin(table.kinds[cases], ("standing", "other")) & [
        not table.cases[c].entry.reversible for c in cases
    ]
    return {
        "sharpness": np.array(sharpness),
        "confidence": _logistic(log_odds(chance[usual]), won[usual]),
        "natural": _logistic(np.array([output[:, 2].mean() for output in outputs.values()]), natural),
    }


def _logistic(log_odds: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Slope and offset. One made-up outcome of each kind keeps them defined where all outcomes agree."""
    curve = LogisticRegression().fit(
        np.append(log_odds, (-4, 4))[:, None], np.append(outcomes, (False, True))
    )
    return np.array([curve.coef_[0, 0], curve.intercept_[0]])
