"""Which way a shape faces, given its up: one of four headings, or none."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..estimators import (
    ALL_MEMBERS,
    LAST_MEMBER,
    Arrays,
    layers_in,
    network_output,
    softmax,
    with_the_other_members,
)
from ..result import Candidate
from ..vectors import cross, dots, unit
from .features import Describer, flips
from .glance import Scored
from .squaring import squared

PREFIX = "front_"  # of its arrays in the model file
_SURE = 0.85  # of one network: the others would hardly ever choose otherwise
_NARROWING = (3, 1.2, 0.5, 0.2)  # degrees within which a face counts as square to the heading
_LEAST_FIRMNESS = 0.02  # of the surface: fewer such faces do not fix the heading


def heading_rows(features: np.ndarray, crosswise: np.ndarray, is_reversed: bool) -> np.ndarray:
    """(4, f): the shape's features, standing on one end of its axis and turned to each of `headings_of`."""
    as_it_is, turned_round = flips()[2 * is_reversed : 2 * is_reversed + 2]
    return np.array(
        [features[as_it_is], crosswise[as_it_is], features[turned_round], crosswise[turned_round]]
    )


def headings_of(frame: np.ndarray) -> np.ndarray:
    """(4, 3) the directions that the four rows would face, each a quarter turn from the last."""
    across, along, _ = frame
    return np.array([along, across, -along, -across])


def heading_scores(model: Arrays, rows: np.ndarray, members: slice = ALL_MEMBERS) -> np.ndarray:
    """(..., 4, f) rows to (..., 5) scores: of each heading, and of having no front."""
    inputs = (rows - model[PREFIX + "mean"]) * model[PREFIX + "scale"]
    outputs = network_output(layers_in(model, PREFIX, members), inputs.reshape(-1, rows.shape[-1])).mean(
        axis=0
    )
    return with_no_front(outputs.reshape(*rows.shape[:-1], 2))


def _chances(model: Arrays, rows: np.ndarray) -> np.ndarray:
    """(5,) by one network if it is sure, and otherwise by all."""
    scores_of, sharpness = partial(heading_scores, model, rows), model[PREFIX + "sharpness"]
    scores = scores_of(LAST_MEMBER)
    if softmax(scores * sharpness).max() <= _SURE:
        scores = with_the_other_members(scores_of, scores, len(model[PREFIX + "biases0"]))
    return softmax(scores * sharpness).astype(float)


def with_no_front(outputs: np.ndarray) -> np.ndarray:
    """A network's (..., 4, 2) outputs as (..., 5) scores. Each row has a vote on there being no front."""
    return np.concatenate([outputs[..., 0], outputs[..., 1].mean(axis=-1, keepdims=True)], axis=-1)


def with_front(candidate: Candidate, model: Arrays, describer: Describer, seen: Scored) -> Candidate:
    """The candidate with its headings. A model that was trained without fronts gives them no chance."""
    shape, heights = describer.shape, seen.axes.frames[: len(seen.features), 2] @ candidate.up
    axis = int(np.abs(heights).argmax())
    chances = np.zeros(4)
    if PREFIX + "mean" in model:
        if axis < len(seen.crosswise):
            crosswise = seen.crosswise[axis]
        else:
            crosswise = describer.features(seen.axes.among([axis]).crosswise())[0]
        chances = _chances(model, heading_rows(seen.features[axis], crosswise, bool(heights[axis] < 0)))[:4]

    # The axis was refined since its frame was made, so the heading is made level and exact as well.
    rough = headings_of(seen.axes.frames[axis])
    along = rough[0]
    if shape.exact is not None and not shape.is_rough:
        exact, firmness = squared(along, shape.exact[1], _NARROWING)
        along = exact if firmness > _LEAST_FIRMNESS else along
    along = unit(along - candidate.up * dots(along, candidate.up))
    across = cross(along, candidate.up)
    across *= np.sign(across @ rough[1])
    return replace(candidate, headings=np.array([along, across, -along, -across]), heading_chances=chances)
