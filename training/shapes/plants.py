"""Trees and flowers."""

from __future__ import annotations

import numpy as np

from .kit import Kit


def _leaf(k: Kit, length: float, width: float, droop: float) -> None:
    """An arching blade along +Y."""
    k.lathe([(0, 0), (0.8, 0.25), (1, 0.5), (0.6, 0.8), (0, 1)], sides=4)
    x, thickness, along = k.parts[-1][0].T.copy()
    k.parts[-1][0][:] = np.column_stack(
        [x * width / 2, along * length, (thickness / 100 - droop * along**2) * length]
    )


def conifer(k: Kit) -> None:
    h, spread, bare, lift = k.between(4, 9), k.between(0.9, 2.4), k.between(0.08, 0.3), k.between(-30, 25)
    k.rod((0, 0, 0), (0, 0, h), k.between(0.06, 0.2), tip=0.1)
    solid, width = k.chance(0.2), k.between(0.04, 0.35)
    for height in np.linspace(bare, 0.95, k.count(3, 6) if solid else k.count(8, 15)):
        reach = spread * (1.05 - height)
        with k.placed((0, 0, height * h)):
            if solid:
                k.lathe([(0, 0), (reach, 0), (0, h * 0.25)])
                continue
            for turn in np.arange(0, 360, 60) + k.between(0, 60):
                with k.placed(x=lift + k.between(-10, 10), z=turn + k.between(-15, 15)):
                    _leaf(k, reach * k.between(0.7, 1.1), reach * width, 0.15)


def palm(k: Kit) -> None:
    h, bend, long = k.between(2, 8), k.pick(0, k.between(0, 0.2)), k.between(1.4, 3)
    trunk = [(0, bend * h * t * t, h * t) for t in np.linspace(0, 1, 5)]
    k.path(trunk, k.between(0.08, 0.22))
    width, droop = k.between(0.2, 0.7), k.between(0.2, 0.7)
    for _ in range(k.count(8, 22)):
        with k.placed(trunk[-1], x=k.between(-5, 75), z=k.between(0, 360)):
            _leaf(k, long * k.between(0.8, 1), width, droop)


def flower(k: Kit) -> None:
    h, bend, size = k.between(2, 6), k.between(0, 0.15), k.between(0.4, 1)
    stem = [(0, -bend * h * t**3, h * t) for t in np.linspace(0, 1, 6)]
    k.path(stem, k.between(0.02, 0.06))
    for _ in range(k.count(0, 6)):
        with k.placed(stem[k.count(1, 3)], x=k.between(10, 60), z=k.between(0, 360)):
            _leaf(k, k.between(0.6, 1.4), k.between(0.2, 0.6), k.between(0.1, 0.5))
    cup, petals = k.pick(k.between(0, 25), k.between(35, 75)), k.count(5, 16)
    with k.placed(stem[-1], x=k.pick(0, k.between(0, 80))):
        k.ball((0, 0, 0.05), np.array([0.3, 0.3, 0.12 + cup / 200]) * size)
        for petal in range(petals):
            with k.placed(x=cup + k.between(-8, 8), z=360 * petal / petals):
                _leaf(k, size, size * min(4 / petals, 0.8), k.between(-0.2, 0.2))


def tree(k: Kit) -> None:
    trunk, r, crown = k.between(0.8, 3), k.between(0.06, 0.25), k.between(0.9, 2.4)
    k.lathe([(0, 0), (r * k.between(1, 1.8), 0), (r, 0.3), (r * 0.7, trunk + crown / 2)], sides=8)
    leafy = k.chance(0.6)
    for _ in range(k.count(4, 12)):
        fork = np.array([0, 0, trunk + crown * k.between(-0.1, 0.5)])
        with k.placed(fork, x=k.between(10, 75), z=k.between(0, 360)):
            k.limb([(0, 0, 0), (0, 0, crown / 2), (0, 0.15, crown)], r * 0.45, 0.55)
            for _twig in range(4):
                with k.placed((0, 0, crown * k.between(0.4, 0.9)), x=k.between(20, 60), z=k.between(0, 360)):
                    k.rod((0, 0, 0), (0, 0, crown * 0.4), r * 0.15, tip=0.3, sides=3)
                    if leafy:
                        with k.placed(
                            (0, 0, crown * 0.35), x=k.between(0, 180), scale=crown * k.between(0.1, 0.25)
                        ):
                            k.lathe([(0, -0.6), (1, 0), (0, 0.6)], sides=5)
