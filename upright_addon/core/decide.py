"""From what geometry says, the current pose and the rest of the batch to "turn", "keep" or "unsure".

Each object's true up is one of the six world axes or one of its candidates. Geometry gives each a
likelihood. The prior favours the current pose, then quarter and half turns, and leans towards the axes
that the rest of the batch has.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .result import Candidate, Upright
from .vectors import cosine

AXES = np.array([[0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float)

# Priors, against 1 for an object that lies on its side.
UPRIGHT, UPSIDE_DOWN, ASKEW = 6.0, 0.6, 0.15
BATCH_VOTE = 8.0  # what each other object adds to the prior of its own axis
MOST_VOTES = 20  # more would outvote even a chair that has plainly fallen over

OVERLOOKED = 0.002  # the chance, for each axis, that geometry misses an up along it altogether
KEEP_ABOVE, TURN_BELOW = 0.8, 0.4  # on the probability that the object is upright already
LEANING_DEGREES = 35


@dataclass(frozen=True, eq=False)
class Decision:
    action: str  # "turn", "keep" or "unsure"
    up: np.ndarray  # the best guess; +Z for "keep"
    confidence: float  # probability that `up` is right
    reason: str  # why it is unsure; otherwise empty
    alternatives: tuple[Candidate, ...]  # `up` first


@dataclass(frozen=True)
class _Evidence:
    """The ups that one object could have: the six axes, then its candidates that lie along none of them."""

    ups: np.ndarray  # (n, 3)
    likelihoods: np.ndarray  # (n,)
    priors: np.ndarray  # (n,) for the object alone
    proposed: np.ndarray  # (n,) whether geometry proposed it
    natural: float

    def posterior(self, votes: np.ndarray) -> np.ndarray:
        weights = self.likelihoods * self.priors
        weights[:6] += self.likelihoods[:6] * votes * BATCH_VOTE
        return weights / weights.sum()


def decide(results: Sequence[Upright], *, force: bool = False) -> list[Decision]:
    """One decision for each result, in a frame whose current up is +Z. `force` turns the unsure too."""
    evidence = [_evidence(result) for result in results]
    votes = np.zeros((len(evidence), 6))
    for _ in range(8 if len(evidence) > 1 else 0):
        own = np.array([e.posterior(v)[:6] * e.natural for e, v in zip(evidence, votes, strict=True)])
        votes = _votes_of_the_others(own)
    others = min(len(evidence) - 1, MOST_VOTES)
    return [_decision(e, v, v[0] > others / 2, force) for e, v in zip(evidence, votes, strict=True)]


def _votes_of_the_others(own: np.ndarray) -> np.ndarray:
    votes = own.sum(axis=0) - own
    # A lone dissenter is more often a mistake of ours than a second pack, so small minorities count less.
    votes *= votes / np.maximum(votes + 0.2 * votes.max(axis=1, keepdims=True), 1e-12)
    return votes * min(1.0, MOST_VOTES / (len(own) - 1))


def _evidence(result: Upright) -> _Evidence:
    candidates = result.candidates
    chances = np.array([candidate.score for candidate in candidates]) + 1e-9
    chances /= chances.sum()
    if result.confidence > chances[0] and len(chances) > 1:  # the paper's scores do not sum to one
        chances = np.append(result.confidence, chances[1:] * (1 - result.confidence) / chances[1:].sum())

    # Of the directions that are one answer by symmetry, the nearest to the current pose stands for all.
    ups = np.array([max((c.up, *c.twins), key=lambda up: up[2]) for c in candidates])
    slack = np.radians([candidate.slack for candidate in candidates])
    along = (
        np.array([(np.vstack([c.up, c.twins]) @ AXES.T).max(axis=0) for c in candidates])
        >= np.cos(slack)[:, None]
    )
    level = np.abs(ups[:, 2]) <= np.sin(slack)
    askew = ~along.any(axis=1)

    # How well the shape's own axes agree with the world's tells a wrong axis from a tumble.
    crisp = slack < np.radians(1)
    telling = crisp if crisp.any() else np.ones(len(slack), bool)
    sits_square = along[telling, :2].any()
    squareness = 1.0 if sits_square else 0.1 if along[telling].any() else 0.001 if crisp.any() else 0.1
    unexplained = squareness * (OVERLOOKED + (1 - result.natural) / 6)

    axis_priors = np.array([UPRIGHT, UPSIDE_DOWN, 1, 1, 1, 1])
    chances *= result.natural
    return _Evidence(
        np.concatenate([AXES, ups[askew]]),
        np.concatenate([chances @ along + unexplained, chances[askew]]),
        np.concatenate([axis_priors, np.where(level[askew] | ~sits_square, 1.0, ASKEW)]),
        np.concatenate([_nearest_axes(along), np.ones(askew.sum(), bool)]),
        result.natural,
    )


def _nearest_axes(along: np.ndarray) -> np.ndarray:
    """(6,) mask of the axes that stand for a candidate; +Z comes first in AXES, so it wins among twins."""
    return np.isin(np.arange(6), along.argmax(axis=1)[along.any(axis=1)])


def _decision(evidence: _Evidence, votes: np.ndarray, among_upright: bool, force: bool) -> Decision:
    chances = evidence.posterior(votes)
    upright = chances[0]
    ranking = chances.copy()
    if upright < KEEP_ABOVE:  # the best guess of one who doubts the current pose
        ranking[0] = chances[0] / (UPRIGHT + votes[0] * BATCH_VOTE) * (1 + 1e-6)
    order = np.argsort(-ranking, kind="stable")
    best = order[0]

    follows_batch = best < 6 and votes[best] > max(1.0, votes.sum() / 2)
    leaning = (evidence.ups[6:, 2] > cosine(LEANING_DEGREES)) @ chances[6:]
    if upright >= KEEP_ABOVE:
        reason = ""
    elif evidence.natural < 0.5 and not follows_batch:
        reason = "it seems to have no natural upright"
    elif upright > TURN_BELOW or best == 0:
        reason = "it may be upright already"
    elif among_upright and leaning > 0.15:
        reason = "it only leans, among upright objects"
    else:
        reason = ""

    shown = [index for index in order if evidence.proposed[index] or index == best]
    # Twins on several axes are one answer, so their chances add up.
    same = (evidence.likelihoods[:6] == evidence.likelihoods[best]) & ~evidence.proposed[:6]
    if best < 6 and evidence.proposed[best]:
        chances[best] += chances[:6] @ same
    alternatives = tuple(Candidate(evidence.ups[index], float(chances[index])) for index in shown)
    action = "unsure" if reason and not force else "keep" if best == 0 else "turn"
    return Decision(
        action, evidence.ups[best], alternatives[0].score, reason if action == "unsure" else "", alternatives
    )


def rotation_to_z(up: np.ndarray) -> np.ndarray:
    """The smallest (3, 3) rotation that takes the unit vector `up` to +Z. A half turn is about X."""
    x, y, z = up
    sine = np.hypot(x, y)
    axis_x, axis_y = (y / sine, -x / sine) if sine > 1e-12 else (1.0, 0.0)
    cross = np.array([[0, 0, axis_y], [0, 0, -axis_x], [-axis_y, axis_x, 0]])
    return np.eye(3) + sine * cross + (1 - z) * cross @ cross
