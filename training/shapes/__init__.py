"""Seeded shapes of the families that the corpus is thin on. Each comes upright, with +Z up."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..meshes import Mesh
from . import creatures, fixtures, household, interior, outdoors, places, plants, seating, storage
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
    household.toilet: 4,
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
    outdoors.lorry: 2,
    outdoors.boat: 2,
    outdoors.helicopter: 1,
    fixtures.fridge: 1,
    fixtures.appliance: 1,
    fixtures.fireplace: 1,
    fixtures.staircase: 2,
    fixtures.fence: 1,
    fixtures.street_post: 1,
    fixtures.turned_piece: 1,
    interior.door: 1,
    interior.curtain: 1,
    interior.keyboard: 1,
    interior.cooker_hood: 1,
    interior.tent: 1,
    creatures.person: 2,
    creatures.animal: 3,
    creatures.face: 2,
    creatures.hat: 1,
    plants.tree: 1,
    plants.conifer: 1,
    plants.palm: 1,
    plants.flower: 1,
    creatures.head: 1,
    creatures.bird: 1,
    creatures.fish: 2,
    outdoors.balloon: 1,
    fixtures.television: 2,
    fixtures.container: 1,
    outdoors.house: 1,
    outdoors.tower: 1,
    places.room: 2,
    places.terrain: 1,
}
NOT_STANDING = {
    *("aircraft", "balloon", "boat", "helicopter", "terrain"),
    *("animal", "bird", "face", "fish", "hat", "head", "person"),
    *("conifer", "flower", "palm", "tree"),
}
FAMILIES = {build.__name__: build for build in _SHARES}
ROTA = [build.__name__ for build, share in _SHARES.items() for _ in range(share)]


def generate(family: str, seed: int) -> Mesh:
    kit = Kit(np.random.default_rng([seed, *family.encode()]))
    FAMILIES[family](kit)
    return kit.mesh()
