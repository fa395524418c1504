"""Next Orientation, and the mark that protects a pose which the user picked with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ..core.decide import decide
from ..errors import UprightError
from .assets import Asset, find_assets, reread
from .outcome import Choices, Options, Outcome
from .turning import settle, turn

MARK = "auto_upright_pick"  # a custom property of the main root: the up in its geometry's frame
MARK_VERSION = 1


def asset_to_step(target: Object, selection: Sequence[Object], known_roots: Sequence[Object]) -> Asset:
    """The asset that holds `target`: as the last run grouped it, or else as the selection suggests."""
    assets = find_assets([target, *known_roots], "ONE") if known_roots else find_assets([target, *selection])
    return next(asset for asset in assets if target in asset.members)


def pick_next(asset: Asset, choices: Choices | None, options: Options) -> Outcome:
    """Turn the asset to its next choice. Raises `UprightError`, with nothing changed, if it cannot."""
    result = options.analyst.analyse(asset.geometry)
    if choices is None or choices.fingerprint != asset.geometry.fingerprint:
        choices = Choices.of(decide([result])[0].alternatives, turned=False)
    index = (choices.current + 1) % len(choices.ups)
    if index == choices.current:
        raise UprightError("it has no other way to stand")

    (note,) = settle([turn(asset, result, choices, index, options)], options)
    root: Any = asset.roots[0]
    if not root.override_library:  # an override cannot keep a new property
        root[MARK] = {"version": MARK_VERSION, "up": reread([asset])[0].frame[2].tolist()}
    note = "; ".join(filter(None, [f"orientation {index + 1} of {len(choices.ups)}", note]))
    return Outcome([root.name for root in asset.roots], "PICKED", choices.scores[index], note, choices)


def is_picked(asset: Asset) -> bool:
    """Whether it still stands as the user picked, wherever it has been moved or headed since."""
    roots: Any = asset.roots
    marks = [root.get(MARK) for root in roots]
    return any(
        asset.geometry.frame[2] @ np.array(mark["up"]) > np.cos(np.radians(1))
        for mark in marks
        if hasattr(mark, "get") and mark.get("version") == MARK_VERSION
    )
