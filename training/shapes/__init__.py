"""Seeded shapes of the families that the corpus is thin on. Each comes upright, with +Z up."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..meshes import Mesh
from . import household, outdoors, places, seating, storage
from .kit import Kit

# How many of each family to make, relative to the others.
_SHARES: dict[Callable[[Kit], None], int] = {
    seating.chair: 4,
    seating.stool: 1,
    seating.bench: 1,
    seating.sofa: 4,
    seating.bed: 5,
    storage.table: 4,
    storage.desk: 5,
    storage.dresser: 5,
    storage.night_stand: 4,
    storage.wardrobe: 2,
    storage.counter: 2,
    storage.shelf: 3,
    household.monitor: 5,
    household.laptop: 1,
    household.toilet: 3,
    household.bathtub: 3,
    household.sink: 1,
    household.piano: 2,
    household.mug: 2,
    household.bowl: 1,
    household.goblet: 1,
    household.vase: 2,
    household.bottle: 1,
    household.potted_plant: 2,
    household.lamp: 2,
    outdoors.bicycle: 2,
    outdoors.car: 1,
    outdoors.aircraft: 3,
    outdoors.house: 1,
    outdoors.tower: 1,
    places.room: 2,
    places.terrain: 1,
}
FAMILIES = {build.__name__: build for build in _SHARES}
ROTA = [build.__name__ for build, share in _SHARES.items() for _ in range(share)]


def generate(family: str, seed: int) -> Mesh:
    kit = Kit(np.random.default_rng([seed, *family.encode()]))
    FAMILIES[family](kit)
    return kit.mesh()
