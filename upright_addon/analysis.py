"""The way from raw geometry to ranked directions: measure, propose, describe, score."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from .core import model_file
from .core.bases import stable_bases, supporting_polygons
from .core.best import scorer as best_scorer
from .core.best.axes import Axes, propose
from .core.best.features import Describer
from .core.best.refine import EXACT
from .core.best.sample import pixels_for, surface_sample
from .core.best.symmetry import Symmetry
from .core.measured import Described, Shape
from .core.options import METHODS
from .core.paper import features as paper_features
from .core.paper import scorer as paper_scorer
from .core.result import Candidate, Upright
from .errors import UprightError
from .measure import views
from .measure.checks import checked
from .measure.hull import convex_hull
from .measure.standin import stand_in

# A flat sheet has no upright; its thinnest principal axis is its normal.
_EITHER_SIDE = Upright((Candidate(np.eye(3)[2], 1.0, EXACT, twins=-np.eye(3)[2:]),), 0.0, 0.0)


def analyse(
    vertices: ArrayLike,
    triangles: ArrayLike | None,
    method: str = "best",
    model: str | PathLike[str] | None = None,
    backend: str = "auto",
) -> Upright:
    for name, value, allowed in (("method", method, METHODS), ("backend", backend, views.BACKENDS)):
        if value not in allowed:
            raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    if backend == "gpu":  # before the hull, which is Blender's once that is loaded
        views.require_gpu()
    arrays = model_file.load(method, model)
    standing_in = stand_in(*checked(vertices, triangles))
    shape = standing_in.shape
    if standing_in.is_flat:
        result, backend = _EITHER_SIDE, "none"
    elif method == "best":
        describer, axes, backend = proposed(shape, backend)
        result = best_scorer.rank(arrays, describer, axes)
    else:
        described = describe_paper(shape, backend)
        result, backend = (
            paper_scorer.rank(arrays, described.features, described.frames[:, 2]),
            described.backend,
        )
    result = replace(
        result, method=method, backend=backend, strays=standing_in.strays, is_scan=shape.is_rough
    )
    return result.turned(standing_in.axes.T)


def describe_best(shape: Shape, backend: str = "auto") -> Described:
    """One row for each axis, which describes its opposite too."""
    describer, axes, backend = proposed(shape, backend)
    return Described(
        axes.frames,
        describer.features(axes),
        describer.hull,
        backend,
        lambda rows: describer.features(axes.among(rows).crosswise()),
    )


def proposed(shape: Shape, backend: str) -> tuple[Describer, Axes, str]:
    hull = convex_hull(shape.points, quick=True)
    pixels = pixels_for(shape, hull, len(views.TWENTY_FOUR))
    seen = views.render(shape, views.fit_cameras(hull, views.TWENTY_FOUR, pixels), backend)
    sample = surface_sample(shape, seen)
    symmetry = Symmetry(sample)
    return Describer(shape, hull, sample, symmetry), propose(shape, hull, sample, symmetry), seen.backend


def describe_paper(shape: Shape, backend: str = "auto") -> Described:
    hull = convex_hull(shape.points)
    polygons = supporting_polygons(hull)
    bases = stable_bases(polygons)
    if not bases:
        raise UprightError("it is too thin to have a base")
    seen = views.render(shape, views.fit_cameras(hull, views.THIRTY_TWO, paper_features.PIXELS), backend)
    features = paper_features.describe(shape, hull, seen, polygons, bases)
    return Described(np.array([base.frame for base in bases]), features, hull, seen.backend)
