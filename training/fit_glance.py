"""Fit the numbers in `core/best/glance.py`, on the authors that each member left out."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from upright_addon import analysis
from upright_addon.core import model_file
from upright_addon.core.best import glance
from upright_addon.core.best.networks import network_outputs
from upright_addon.core.best.scorer import SAME_ANSWER
from upright_addon.core.estimators import softmax
from upright_addon.measure.checks import checked
from upright_addon.measure.standin import stand_in

from .cases import Case
from .evaluation.held_out import left_out_by
from .parallel import in_workers


@dataclass(frozen=True)
class Example:
    cues: np.ndarray
    later: float  # the chance that the full analysis gives to answers that the first axes lack
    first_traits: np.ndarray
    all_traits: np.ndarray


def example_of(case: Case, model_path: Path | None) -> Example | None:
    """None if the first pass is not for it."""
    model, standing_in = model_file.load("best", model_path), stand_in(*checked(*case.tumbled()[:2]))
    if standing_in.is_flat:
        return None
    describer, axes, _ = analysis.proposed(standing_in.shape, "rays")
    axes = axes.likeliest_first()
    if not glance.suits(describer, axes):
        return None
    outputs, ups = network_outputs(model, describer.features(axes)), axes.frames[:, 2]
    first = outputs[: glance.FIRST_AXES]
    chances = softmax(outputs[:, :2].ravel() * model["blend"][0]).reshape(-1, 2).sum(axis=1)
    is_later = np.abs(ups @ ups[: glance.FIRST_AXES].T).max(axis=1) < SAME_ANSWER
    return Example(
        glance.cues(model, axes, first),
        chances @ is_later,
        first[:, 2:].mean(axis=0),
        outputs[:, 2:].mean(axis=0),
    )


def fit(examples: list[Example]) -> dict[str, np.ndarray]:
    cues, later = np.array([e.cues for e in examples]), np.array([e.later for e in examples])
    # Each counts as both outcomes, weighted by their chances.
    curve = LogisticRegression(fit_intercept=False, C=100).fit(
        np.vstack([cues, cues]), np.repeat([True, False], len(cues)), np.concatenate([later, 1 - later])
    )
    is_settled = curve.predict_proba(cues)[:, 1] < glance.SETTLED_BELOW
    first = np.array([e.first_traits for e in examples])[is_settled]
    whole = np.array([e.all_traits for e in examples])[is_settled]
    slopes, offsets = np.transpose([np.polyfit(x, y, 1) for x, y in zip(first.T, whole.T, strict=True)])
    return {"LATER_WINS": curve.coef_[0], "TRAIT_SLOPES": slopes, "TRAIT_OFFSETS": offsets}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.fit_glance", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("members", type=Path, help="the folder that `train --held-out` wrote")
    args = parser.parse_args(argv)
    examples: list[Example] = []
    for path, unseen in left_out_by(args.members, args.corpus):
        cases = [Case(entry) for entry in unseen if entry.kind != "none"]
        examples += filter(None, in_workers(partial(example_of, model_path=path), cases))
    for name, numbers in fit(examples).items():
        print(f"{name} = np.array({numbers.round(2).tolist()})")


if __name__ == "__main__":
    main()
