"""From what geometry says, the current pose and the rest of the batch to "turn", "keep" or "unsure".

Each object's true up is one of the six world axes or one of its candidates. Geometry gives each a
likelihood. The prior favours the current pose, then quarter and half turns, and leans towards the axes
that the rest of the batch has.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .pooling import pooled_priors
from .result import Candidate, Upright
from .vectors import cosine

AXES = np.array([[0, 0, 1], [0, 0, -1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]], float)

ASKEW = 0.15  # the prior of a slanting up, against a quarter turn, for an object that sits square
OVERLOOKED = 0.001  # the chance, for each axis, that geometry misses an up along it altogether
OVERLOOKED_IF_SOFT = 0.03  # and more, as its doubt grows, for a shape with no flat faces to go by
KEEP_ABOVE, TURN_BELOW = 0.9, 0.23  # on the probability that the object is upright already
DOUBT_BELOW = 0.15  # on the same without the batch: what only the batch keeps is reported
GUESS_BELOW = 0.3  # what already rests on one of its sides is not moved on a weaker guess
NO_UPRIGHT_BELOW = 0.7  # on `Upright.natural`
SLIGHT_DEGREES = 2.9  # modellers leave things this far off level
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
    answers: np.ndarray  # (n,) the candidate behind each, or -1; twins share theirs
    natural: float
    rests_on_a_side: bool  # one of its candidates, however loose, is vertical now
    slight_lean: np.ndarray | None  # the best candidate's up, if it is clearly but barely off +Z

    def chances(self, priors: np.ndarray) -> np.ndarray:
        """The probability of each up, given the (7,) priors of `pooled_priors`."""
        weights = self.likelihoods * priors[np.minimum(np.arange(len(self.ups)), 6)]
        return _pooled_over_twins(weights / weights.sum(), self.answers)


def decide(results: Sequence[Upright], *, force: bool = False) -> list[Decision]:
    """One decision for each result, in a frame whose current up is +Z. `force` turns the unsure too."""
    evidence = [_evidence(result) for result in results]
    likelihoods = np.reshape(
        [np.append(e.likelihoods[:6], e.likelihoods[6:].sum()) for e in evidence], (-1, 7)
    )
    alone = pooled_priors(np.ones((1, 7)))[0]
    return [
        _decision(e, priors, alone, force)
        for e, priors in zip(evidence, pooled_priors(likelihoods), strict=True)
    ]


def _evidence(result: Upright) -> _Evidence:
    candidates = result.candidates
    chances = np.array([candidate.score for candidate in candidates]) + 1e-9
    chances /= chances.sum()
    if result.confidence > chances[0] and len(chances) > 1:  # the paper's scores do not sum to one
        chances = np.append(result.confidence, chances[1:] * (1 - result.confidence) / chances[1:].sum())

    # Of the directions that are one answer by symmetry, the nearest to the current pose stands for all.
    ups = np.array([max((c.up, *c.twins), key=lambda up: up[2]) for c in candidates])
    nearest = np.array([(np.vstack([c.up, c.twins]) @ AXES.T).max(axis=0) for c in candidates])
    slack = np.array([candidate.slack for candidate in candidates])
    crisp = slack < 1
    telling = crisp if crisp.any() else np.ones(len(slack), bool)
    # How well the shape's own axes agree with the world's tells a wrong axis from a tumble.
    shares_an_axis = (nearest >= np.cos(np.radians(np.maximum(slack, 1)))[:, None])[telling].any()
    tolerance = np.radians(np.maximum(slack, SLIGHT_DEGREES if shares_an_axis else 0))
    along = nearest >= np.cos(tolerance)[:, None]
    sits_square = along[telling, :2].any()
    squareness = 1.0 if sits_square or not crisp[0] else 0.1 if shares_an_axis else 0.001
    overlooked = OVERLOOKED + (0 if crisp[0] else OVERLOOKED_IF_SOFT * (1 - chances[0]))
    unexplained = squareness * (overlooked + (1 - result.natural) ** 2 / 6)

    askew = ~along.any(axis=1)
    level = np.abs(ups[:, 2]) <= np.sin(tolerance)
    answers = np.where(along.any(axis=0), along.argmax(axis=0), -1)
    # What has to be turned anyway is turned all the way, to its own base and not to the axis beside it.
    axes = AXES.copy()
    for axis, answer in enumerate(answers):
        if axis > 0 and answer >= 0 and nearest[answer, axis] < cosine(slack[answer]):
            axes[axis] = max((candidates[answer].up, *candidates[answer].twins), key=AXES[axis].dot)
    leans = along[0, 0] and ups[0, 2] < cosine(max(slack[0], 1))
    return _Evidence(
        np.concatenate([axes, ups[askew]]),
        np.concatenate(
            [chances @ along + unexplained, (chances * np.where(level | ~sits_square, 1, ASKEW))[askew]]
        ),
        np.concatenate([answers, np.flatnonzero(askew)]),
        result.natural,
        bool(along[:, :2].any()),
        ups[0] if leans else None,
    )


def _decision(evidence: _Evidence, priors: np.ndarray, alone: np.ndarray, force: bool) -> Decision:
    chances, ups = evidence.chances(priors), evidence.ups.copy()
    upright, ranking = chances[0], chances.copy()
    is_upright = upright >= KEEP_ABOVE and evidence.chances(alone)[0] > DOUBT_BELOW
    if not is_upright:  # then the best guess owes nothing to the current pose
        ranking[0] *= min(1, (1 + 1e-6) * priors[1:6].max() / priors[0])
    order = np.argsort(-ranking, kind="stable")
    best = order[0]

    follows_batch = best < 6 and priors[best] > 0.25
    in_a_pack = follows_batch or priors[0] > alone[0] + 0.1
    leaning = (ups[6:, 2] > cosine(LEANING_DEGREES)) @ chances[6:]
    if is_upright and evidence.slight_lean is not None:
        reason, ups[0] = "it is only slightly off level", evidence.slight_lean
    elif is_upright:
        reason = ""
    elif evidence.natural < NO_UPRIGHT_BELOW and not follows_batch:
        reason = "it seems to have no natural upright"
    elif upright > (0.5 if in_a_pack else TURN_BELOW) or best == 0:
        reason = "it may be upright already"
    elif evidence.rests_on_a_side and chances[best] < GUESS_BELOW:
        reason = "no side is clearly its base"
    elif in_a_pack and priors.argmax() == 0 and leaning > 0.15:
        reason = "it only leans, among upright objects"
    else:
        reason = ""

    shown = [
        index for index in order if index == best or (evidence.answers[index] >= 0 and chances[index] > 0)
    ]
    alternatives = tuple(Candidate(ups[index], float(min(chances[index], 1))) for index in shown)
    action = "unsure" if reason and not force else "keep" if ups[best, 2] == 1 else "turn"
    return Decision(action, ups[best], alternatives[0].score, "" if force else reason, alternatives)


def _pooled_over_twins(chances: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Axes that are one answer give their chances to +Z if it is among them, otherwise to the likeliest."""
    for answer in np.flatnonzero(np.bincount(answers[answers >= 0]) > 1):
        twins = np.flatnonzero(answers == answer)
        keeper, total = 0 if twins[0] == 0 else twins[chances[twins].argmax()], chances[twins].sum()
        chances[twins] = 0
        chances[keeper] = total
    return chances


def rotation_to_z(up: np.ndarray) -> np.ndarray:
    """The smallest (3, 3) rotation that takes the unit vector `up` to +Z. A half turn is about X."""
    x, y, z = up
    sine = np.hypot(x, y)
    axis_x, axis_y = (y / sine, -x / sine) if sine > 1e-12 else (1.0, 0.0)
    cross = np.array([[0, 0, axis_y], [0, 0, -axis_x], [-axis_y, axis_x, 0]])
    return np.eye(3) + sine * cross + (1 - z) * cross @ cross
