"""A cheap first pass: one network looks at a few axes. The rest of both are for what it doubts.

`python -m training.fit_glance` prints the fitted numbers, and `training.compare_glance` shows what each
threshold settles and costs. Both work on held-out authors.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..estimators import LAST_MEMBER, Arrays, sigmoid, with_the_other_members
from .axes import Axes
from .features import Describer
from .networks import network_outputs

FIRST_AXES = 3
SETTLED_BELOW = 0.03  # on the chance that a later axis would win
CLEAR_LEAD = 3.0  # over the runner-up: neither the other networks nor the trees would overturn it

LATER_WINS = np.array([-0.69, -0.27, -0.47, 0.67, 0.21])  # the log odds of that, as weights on `cues`
# The traits are calibrated as means over all axes. These lines give those from means over the first ones.
TRAIT_SLOPES = np.array([0.93, 0.80, 0.90])
TRAIT_OFFSETS = np.array([0.22, -0.54, -0.01])
# Knowing less, it would turn a few more things that were right. A higher chance of being mounted makes the
# decision slower to turn, and this much on its log odds brings the harm back to that of the full analysis.
CAUTION = np.array([0, 0.55, 0])


@dataclass(frozen=True)
class Scored:
    axes: Axes  # all of them, the likeliest first
    features: np.ndarray  # (k, f) of the first k
    outputs: np.ndarray  # (k, outputs) of the networks, likewise
    crosswise: np.ndarray  # (c, f) the features of the first c with their headings turned, for the front
    later: float = 0.0  # the chance that an axis which was left out would have won


def scored(model: Arrays, describer: Describer, proposed: Axes) -> Scored:
    axes = proposed.likeliest_first()
    if not suits(describer, axes):
        features = describer.features(axes)
        return Scored(axes, features, network_outputs(model, features), features[:0])

    first = axes.among(slice(FIRST_AXES))
    features, crosswise = np.split(describer.features(first.joined(first.crosswise())), 2)
    outputs = network_outputs(model, features, LAST_MEMBER)
    later = float(sigmoid(LATER_WINS @ cues(model, axes, outputs)))
    if later >= SETTLED_BELOW:
        features = np.vstack([features, describer.features(axes.among(slice(FIRST_AXES, None)))])
        return Scored(axes, features, network_outputs(model, features), crosswise)

    if not is_clear(outputs):
        outputs = with_the_other_members(
            partial(network_outputs, model, features), outputs, len(model["biases0"])
        )
    traits = slice(outputs.shape[1] - 2)  # older networks have only the first
    outputs[:, 2:] = outputs[:, 2:] * TRAIT_SLOPES[traits] + (TRAIT_OFFSETS + CAUTION)[traits]
    return Scored(axes, features, outputs, crosswise, later)


def suits(describer: Describer, axes: Axes) -> bool:
    """A scan or a cloud has no exact faces for the sources to agree on."""
    return not describer.shape.is_rough and len(axes.frames) > FIRST_AXES


def cues(model: Arrays, axes: Axes, outputs: np.ndarray) -> np.ndarray:
    """What tells whether a later axis would win, given the last network's `outputs` for the first ones."""
    scores, agreement = outputs[:, :2], axes.agreement()
    best, winner = scores.max(), scores.max(axis=1).argmax()
    ranked = np.sort(scores, axis=None)
    middle = ranked[FIRST_AXES - 1 : FIRST_AXES + 1].mean()
    return np.array(
        [best - model["average_score"], best - middle, agreement[winner], agreement[FIRST_AXES], 1]
    )


def is_clear(outputs: np.ndarray) -> bool:
    runner_up, best = np.sort(outputs[:, :2], axis=None)[-2:]
    return bool(best - runner_up > CLEAR_LEAD)
