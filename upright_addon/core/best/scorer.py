"""From the features of the axes to ranked, refined directions with calibrated probabilities."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..estimators import Arrays, forest_votes, sigmoid, softmax
from ..measured import Hull, Shape
from ..result import Candidate, Upright
from ..vectors import cosine
from .axes import Axes
from .features import Describer, flips
from .front import PREFIX, heading_scores, with_front
from .glance import is_clear, scored
from .levelling import Leveller
from .networks import network_outputs
from .refine import EXACT, LOOSE, refined
from .symmetry import are_twins

SAME_ANSWER, MERGED = cosine(12), cosine(5)
SHORTLIST = 4  # axes
HOPELESS = 5.0  # an axis that the networks score this far below the best has under 1% of its chance
REFINED = 4  # directions
TWIN_ODDS = 0.2  # a direction that scores below this share of the best cannot be its twin
FRONT_ABOVE = 0.1  # a runner-up with this chance may yet be chosen, so it gets a front too
TRAITS = (
    "natural",
    "mounted",
    "other",
)  # the networks' outputs after the two scores; older ones have the first
NATURAL_ABOVE = 0.85  # below this chance of having an upright, the confidence is lowered


def rank(model: Arrays, describer: Describer, axes: Axes) -> Upright:
    seen = scored(model, describer, axes)
    shape, hull, frames, outputs = describer.shape, describer.hull, seen.axes.frames, seen.outputs
    directions = np.stack([frames[:, 2], -frames[:, 2]], axis=1).reshape(-1, 3)
    # An axis that the glance left out is still an answer to offer, but the last.
    scores = np.full((len(frames), 2), outputs[:, :2].min())
    scores[: len(outputs)] = outputs[:, :2]
    opinion = second_opinion(model, seen.features, outputs, asks_trees=not is_clear(outputs))
    chosen, chances = answers(directions, blended(scores, *opinion, model["blend"]))
    # The doubt that is left is shared out evenly, which keeps the order.
    chances += seen.later * (1 / len(chances) - chances)
    candidates = [
        Candidate(directions[i], float(chance), LOOSE) for i, chance in zip(chosen, chances, strict=True)
    ]

    frame = frames[chosen[0] // 2]
    best, *rivals = _polished(candidates, shape, hull, frame)
    twins = [
        c for c in rivals if c.score > TWIN_ODDS * best.score and are_twins(shape, best.up, c.up, frame[0])
    ]
    chance = min(best.score + sum(twin.score for twin in twins), 1.0)
    best = replace(best, score=chance, twins=np.reshape([twin.up for twin in twins], (-1, 3)))

    ranked = [best, *(c for c in rivals if c not in twins)]
    faced = (
        with_front(c, model, describer, seen) if c is best or c.score > FRONT_ABOVE else c for c in ranked
    )
    traits = traits_of(model, outputs)
    result = Upright(tuple(faced), confidence(model, chance, traits), traits["natural"])
    return replace(
        result, mounted=traits.get("mounted", result.mounted), other=traits.get("other", result.other)
    )


def traits_of(model: Arrays, outputs: np.ndarray) -> dict[str, float]:
    odds = zip(TRAITS, outputs[:, 2:].mean(axis=0), strict=False)
    return {name: float(sigmoid(model[name] @ (value, 1))) for name, value in odds}


def _polished(candidates: list[Candidate], shape: Shape, hull: Hull, frame: np.ndarray) -> list[Candidate]:
    """With the first few refined. Any that end on a better one are merged into it."""
    leveller, likely = Leveller(shape, hull, frame), TWIN_ODDS * candidates[0].score
    kept: list[Candidate] = []
    for place, candidate in enumerate(candidates):
        if place < REFINED or candidate.score > likely:
            candidate = refined(candidate, shape, hull, leveller, is_likely=candidate.score > likely)
            if same := [index for index, other in enumerate(kept) if other.up @ candidate.up > MERGED]:
                kept[same[0]] = replace(kept[same[0]], score=kept[same[0]].score + candidate.score)
                continue
        kept.append(candidate)
    kept.sort(key=lambda candidate: -candidate.score)
    if kept[0].slack > EXACT:
        kept[:REFINED] = [replace(c, mirrors=leveller.mirrors_through(c.up)) for c in kept[:REFINED]]
    return kept


def shortlisted(outputs: np.ndarray) -> np.ndarray:
    return np.argsort(-outputs[:, :2].max(axis=1))[:SHORTLIST]


def second_opinion(
    model: Arrays, features: np.ndarray, outputs: np.ndarray, *, asks_trees: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The axes that the networks like best, and the boosted trees' (axes, 2) scores for their two ends."""
    shortlist = shortlisted(outputs)
    shortlist = shortlist[outputs[shortlist, :2].max(axis=1) > outputs[:, :2].max() - HOPELESS]
    if not asks_trees:  # they are taken to agree
        return shortlist, outputs[shortlist, :2]
    poses = features[shortlist].take(flips(), axis=1).reshape(-1, features.shape[1])
    return shortlist, forest_votes(model, poses).reshape(-1, 2, 2).mean(axis=2)


def blended(outputs: np.ndarray, shortlist: np.ndarray, boosted: np.ndarray, blend: np.ndarray) -> np.ndarray:
    """The chances of both ends of each axis. The trees only share out anew what the shortlist already has."""
    alone, networks, trees = blend
    chances = softmax(outputs[:, :2].ravel() * alone).reshape(-1, 2)
    shares = softmax((outputs[shortlist, :2] * networks + boosted * trees).ravel())
    chances[shortlist] = shares.reshape(-1, 2) * chances[shortlist].sum()
    return chances.ravel()


def answers(directions: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours pool their chances in the likeliest of them. Gives indices and chances, best first."""
    close = directions @ directions.T > SAME_ANSWER
    chosen, pooled, left = [], [], np.ones(len(chances), bool)
    for index in np.argsort(-chances):
        if left[index]:
            chosen.append(index)
            pooled.append(chances[left & close[index]].sum())
            left &= ~close[index]
    order = np.argsort(pooled)[::-1]
    return np.array(chosen)[order], np.array(pooled)[order]


def log_odds(chance: np.ndarray | float) -> np.ndarray:
    chance = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.log(chance / (1 - chance))


def confidence_cues(chance: float, traits: dict[str, float]) -> tuple[float, ...]:
    """What the confidence is a logistic function of. A model of format 1 has weights for the first two."""
    return float(log_odds(chance)), 1, traits.get("mounted", 0), traits.get("other", 0)


def confidence(model: Arrays, chance: float, traits: dict[str, float]) -> float:
    """How often such a winner was right for held-out authors, lowered if the shape may have no upright."""
    weights = model["confidence"]
    right = sigmoid(weights @ confidence_cues(chance, traits)[: len(weights)])
    return float(right * min(1.0, traits["natural"] / NATURAL_ABOVE) ** 2)


def try_out(model: Arrays) -> float:
    """A number that every array of the model has gone into."""
    features = np.zeros((1, flips().shape[1]), np.uint8)
    outputs = network_outputs(model, features)
    chances = blended(outputs, *second_opinion(model, features, outputs), model["blend"])
    total = confidence(model, chances[0], traits := traits_of(model, outputs)) + sum(traits.values())
    if PREFIX + "mean" in model:
        total += heading_scores(model, features.repeat(4, axis=0)).sum() * model[PREFIX + "sharpness"]
    return total
