"""The assessment function of section 5: a random forest and a quadratic SVM, mixed by equation 1."""

from __future__ import annotations

import numpy as np

from ..estimators import Arrays, forest_votes, sigmoid


def scores(model: Arrays, features: np.ndarray) -> np.ndarray:
    """(n, 8) features to (n,) scores between 0 and 1."""
    return mixed(forest_votes(model, features), svm_output(model, features), float(model["alpha"]))


def mixed(forest: np.ndarray, svm: np.ndarray, alpha: float) -> np.ndarray:
    return alpha * forest + (1 - alpha) * sigmoid(svm)


def svm_input(features: np.ndarray) -> np.ndarray:
    """Distances and areas crowd near zero, where a polynomial cannot tell them apart; roots spread them."""
    return np.sqrt(features)


def svm_output(model: Arrays, features: np.ndarray) -> np.ndarray:
    """A quadratic kernel's sum over its support vectors is one quadratic form, which is what is stored."""
    standard = (svm_input(features) - model["svm_mean"]) / model["svm_scale"]
    padded = np.column_stack([standard, np.ones(len(features))])
    return np.einsum("ni,ij,nj->n", padded, model["svm_form"], padded)


def confidence(model: Arrays, best_score: float) -> float:
    """How often, in cross-validation, a winner with this score was right."""
    slope, offset = model["confidence"]
    return float(sigmoid(slope * best_score + offset))
