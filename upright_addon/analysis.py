"""The way from raw geometry to ranked directions: measure, propose, describe, score."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from .core import model_file
from .core.bases import stable_bases, supporting_polygons
from .core.best import features as best_features
from .core.best.axes import propose
from .core.best.sample import pixels_for, surface_sample
from .core.best.symmetry import Symmetry
from .core.estimators import Arrays
from .core.measured import Shape
from .core.paper import features as paper_features
from .core.paper import scorer as paper_scorer
from .core.result import Candidate, Upright
from .errors import UprightError
from .measure import views
from .measure.checks import checked
from .measure.hull import convex_hull
from .measure.standin import stand_in


@dataclass(frozen=True)
class Described:
    """A shape's candidates with their features: all that scoring and training need."""

    directions: np.ndarray  # (n, 3)
    features: np.ndarray  # (n, f)
    backend: str


def analyse(
    vertices: ArrayLike,
    triangles: ArrayLike | None,
    method: str,
    model: str | PathLike[str] | None,
    backend: str,
) -> Upright:
    for name, value, allowed in (("method", method, tuple(_METHODS)), ("backend", backend, views.BACKENDS)):
        if value not in allowed:
            raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    arrays = model_file.load("paper" if method == "best" else method, model)
    standing_in = stand_in(*checked(vertices, triangles))
    if standing_in.is_flat:
        sides = tuple(Candidate(np.array([0.0, 0.0, sign]), 0.5) for sign in (1, -1))
        found = sides, 0.0, 0.0, "none"
    else:
        found = _METHODS[method](standing_in.shape, arrays, backend)
    candidates, confidence, natural, backend = found
    return Upright(candidates, confidence, natural, method, backend, standing_in.strays).turned(
        standing_in.axes.T
    )


def describe_paper(shape: Shape, backend: str = "auto") -> Described:
    hull = convex_hull(shape.points)
    polygons = supporting_polygons(hull)
    bases = stable_bases(polygons)
    if not bases:
        raise UprightError("it is too thin to have a base")
    seen = views.render(shape, views.fit_cameras(hull, views.THIRTY_TWO, paper_features.PIXELS), backend)
    features = paper_features.describe(shape, hull, seen, polygons, bases)
    return Described(np.array([base.up for base in bases]), features, seen.backend)


def describe_best(shape: Shape, backend: str = "auto") -> Described:
    """One row for each axis; its opposite is described by the same row."""
    hull = convex_hull(shape.points, quick=True)
    pixels = pixels_for(shape, hull, len(views.TWENTY_FOUR))
    seen = views.render(shape, views.fit_cameras(hull, views.TWENTY_FOUR, pixels), backend)
    sample = surface_sample(shape, seen)
    symmetry = Symmetry(sample)
    axes = propose(shape, hull, sample, symmetry)
    features = best_features.describe(shape, hull, sample, axes, symmetry)
    return Described(axes.frames[:, 2], features, seen.backend)


def _paper(shape: Shape, model: Arrays, backend: str) -> tuple[tuple[Candidate, ...], float, float, str]:
    described = describe_paper(shape, backend)
    scores = paper_scorer.scores(model, described.features)
    ranked = tuple(Candidate(described.directions[i], float(scores[i])) for i in np.argsort(-scores))
    return ranked, paper_scorer.confidence(model, ranked[0].score), 1.0, described.backend


_METHODS = {"best": _paper, "paper": _paper}
