"""Vehicles and buildings."""

from __future__ import annotations

import numpy as np

from .kit import Kit


def bicycle(k: Kit) -> None:
    motor, base, r = k.chance(0.35), k.between(0.5, 0.72), k.between(0.27, 0.36)
    tube, tyre = (0.03, k.between(0.04, 0.08)) if motor else (0.016, k.between(0.012, 0.03))
    spokes = k.pick(0, 5, 12)
    for y in (-base, base):
        with k.placed((0, y, r), y=90):
            k.ring(r - tyre, tyre)
            for angle in np.arange(spokes) * 2 * np.pi / max(spokes, 1):
                k.rod((0, 0, 0), (r * np.cos(angle), r * np.sin(angle), 0), tube / 5, sides=3)
    crank, seat, head = (
        (0, 0.1, r * 0.9),
        (0, base * 0.5, k.between(0.72, 0.95)),
        (0, -base * 0.68, k.between(0.8, 0.95)),
    )
    k.path([(0, base, r), crank, seat, (0, base, r)], tube)
    k.path([seat, head, crank], tube)
    grip = np.add(head, (0, 0.03, k.between(0.06, 0.2)))
    with k.both_sides():
        k.path(
            [(0.04, -base, r), head, grip, grip + (k.between(0.2, 0.35), k.between(-0.05, 0.12), 0.03)], tube
        )
    with k.placed(seat):
        k.box(0.14 * (1 + motor), 0.26 * (1 + 1.5 * motor), (0, 0.07), soft=0.03)
    if motor:
        k.box(0.3, (-0.25, 0.3), (r * 0.6, 0.62), soft=0.05)
        k.ball((0, -0.15, 0.78), (0.16, 0.28, 0.13))
        k.rod((0.18, 0, r * 0.7), (0.18, base + 0.2, r * 1.1), 0.04)
    else:
        k.path(
            [
                np.add(crank, offset)
                for offset in ((-0.17, 0.1, 0.1), (-0.06, 0.1, 0.1), (0.06, -0.1, -0.1), (0.17, -0.1, -0.1))
            ],
            0.012,
        )


def car(k: Kit) -> None:
    w, long, r = k.between(1.6, 2.1), k.between(3.5, 5.5), k.between(0.28, 0.45)
    waist, soft = r + k.between(0.35, 0.7), k.pick(0, 0.08, 0.2)
    k.box(w, long, (r * k.between(0.5, 0.9), waist), soft=soft, top=k.between(0.92, 1))
    with k.placed((0, long * k.between(-0.05, 0.15), waist - soft)):
        k.box(
            w * 0.92,
            long * k.between(0.4, 0.7),
            (0, soft + k.between(0.35, 0.8)),
            soft=soft,
            top=(0.82, k.between(0.5, 0.9)),
        )
    out = k.between(-0.05, 0.1)
    with k.both_sides():
        for y in (-0.31, 0.3):
            k.rod((w / 2 - 0.22 + out, long * y, r), (w / 2 + out, long * y, r), r, sides=max(k.sides, 12))


def _surface(k: Kit, span: float, chord: float, sweep: float, taper: float) -> None:
    """A wing along +X, swept back towards +Y."""
    k.box((0, span), chord, chord * k.between(0.03, 0.1))
    vertices = k.parts[-1][0]
    out = vertices[:, :1] / span
    vertices[:, 1:] *= 1 + (taper - 1) * out
    vertices[:, 1:2] += sweep * span * out


def aircraft(k: Kit) -> None:
    kind = k.pick("liner", "fighter", "fighter", "light", "light", "biplane", "glider")
    r = k.between(0.04, 0.06) if kind == "liner" else k.between(0.045, 0.085)
    slender = k.between(1.5, 2.2) if kind == "glider" else 1
    r /= slender
    with k.placed(x=-90, scale=(r, r * k.between(0.9, 1.25), 1)):
        nose = k.between(0.1, 0.3) if kind == "fighter" else 0.07
        tail = 0.7 if kind == "fighter" else 0.2
        k.lathe(
            [
                (0, -0.5),
                (0.6, nose * 0.4 - 0.5),
                (1, nose - 0.5),
                (1, k.between(-0.1, 0.25)),
                (tail, 0.5),
                (0, 0.5),
            ]
        )
    body = k.parts[-1][0]
    body[:, 2] += np.maximum(body[:, 1], 0) * r * k.between(0, 1.4) * (kind != "fighter")
    if kind != "liner":
        k.ball((0, k.between(-0.28, -0.08), r * 0.85), (r * 0.6, k.between(0.07, 0.14), r * 0.7))
    span, chord = (
        (k.between(0.25, 0.42), k.between(0.3, 0.5))
        if kind == "fighter"
        else (k.between(0.42, 0.75), k.between(0.14, 0.24))
    )
    sweep = k.between(0.3, 0.9) if kind in ("liner", "fighter") else k.between(0, 0.08)
    middle, dihedral = (
        (0.1, k.between(-3, 3)) if kind == "fighter" else (k.between(-0.2, -0.03), k.between(0, 7))
    )
    with k.both_sides():
        for height in (-r * 0.8, r * 2.2) if kind == "biplane" else (r * k.pick(-0.6, -0.6, 0, 0.9),):
            with k.placed((0, middle, height), y=-dihedral):
                _surface(k, span * slender, chord, sweep, 1 if kind == "biplane" else k.between(0.2, 0.7))
                if kind == "liner" or (kind == "fighter" and k.chance(0.4)):
                    k.rod(
                        (span * 0.35, -0.1, -r * 0.6), (span * 0.35, 0.06, -r * 0.6), r * k.between(0.2, 0.5)
                    )
        with k.placed((0, 0.43, r * 0.4)):
            _surface(k, span * k.between(0.28, 0.45), 0.11, sweep, 0.5)
        twin = kind == "fighter" and k.chance(0.4)
        with k.placed((twin * r, 0.4, r * 0.4), y=-90 + twin * k.between(0, 25)):
            _surface(k, k.between(0.12, 0.22), k.between(0.12, 0.2), sweep + 0.15, 0.45)
        if kind in ("light", "biplane") and k.chance(0.6):
            k.path([(0, -0.25, 0), (0.1, -0.27, -r - 0.09)], 0.006)
            k.rod((0.095, -0.27, -r - 0.09), (0.115, -0.27, -r - 0.09), 0.035)
    if kind in ("light", "biplane"):
        with k.placed((0, -0.5, 0), y=k.between(0, 180)):
            k.box(0.28, 0.006, 0.02)


def lorry(k: Kit) -> None:
    """A long chassis on many wheels: a lorry, a locomotive, a cart or a tank."""
    w, long, r = k.between(2, 2.8), k.between(4, 10), k.between(0.35, 0.7)
    deck, style = r * k.between(1.4, 2.2), k.pick("cargo", "tray", "boiler", "bus", "turret")
    k.box(w * k.pick(0.5, 0.9), long, (r * 0.9, deck))
    axles = (
        np.linspace(-0.38, 0.38, k.count(4, 7))
        if style in ("boiler", "turret")
        else k.pick((-0.33, 0.3), (-0.36, 0.2, 0.38))
    )
    with k.both_sides():
        for y in axles:
            k.rod((w / 2 - k.pick(0.15, 0.4), long * y, r), (w / 2, long * y, r), r, sides=12)
    with k.placed((0, 0, deck)):
        if style == "turret":
            k.box(w, long, (-0.2, 0.5), top=(0.9, 0.75))
            k.box(w * 0.65, long * 0.35, (0.5, 1.2), soft=k.pick(0, 0.3), top=0.8)
            k.rod((0, 0, 0.85), (0, -long * k.between(0.4, 0.8), k.between(0.85, 1.4)), 0.08)
        elif style == "bus":
            k.box(w, long, (-0.4, k.between(1.6, 2.6)), soft=k.pick(0, 0.2), top=(0.95, 0.97))
        elif style == "boiler":
            k.rod((0, -long / 2, 0.8), (0, long / 4, 0.8), 0.8, sides=12)
            k.rod((0, -long * 0.4, 1), (0, -long * 0.4, 2.5), 0.2, tip=k.between(1, 2))
            k.ball((0, -long * 0.1, 1.7), 0.35)
            k.box(w, (long / 4, long / 2), (0, 2.3))
        else:
            k.box(
                w * 0.95,
                (-long / 2, 1.6 - long / 2),
                (0, k.between(1.2, 2)),
                soft=k.pick(0, 0.15),
                top=(0.9, 0.8),
            )
            with k.placed(
                (0, 0.9, 0), scale=(w / 2, long / 2 - 0.9, k.between(0.4, 1) if style == "tray" else 2.4)
            ):
                k.lathe(
                    [
                        (0, 0),
                        (1, 0),
                        (1, 1),
                        *([(0.94, 1), (0.94, 0.1), (0, 0.1)] if style == "tray" else [(0, 1)]),
                    ],
                    sides=4,
                )


def boat(k: Kit) -> None:
    beam, depth, is_open = k.between(0.06, 0.2), k.between(0.06, 0.14), k.chance(0.25)
    hull = [(0, 0), (k.between(0.1, 0.75), 0.03), (0.88, 0.45), (1, 1)]
    with k.placed(scale=(beam, 1, depth)):
        k.lathe([*hull, *([(0.9, 1), (0.7, 0.3), (0, 0.25)] if is_open else [(0, 1)])], sides=20)
    vertices = k.parts[-1][0]
    vertices[:, 1] = (
        np.sign(vertices[:, 1]) * (0.38 + 0.12 * vertices[:, 2] / depth) * np.abs(vertices[:, 1]) ** 0.7
    )
    vertices[:, 2] *= 1 + k.between(0, 2.5) * vertices[:, 1] ** 2
    vertices[:, 1] = np.minimum(vertices[:, 1], k.between(0.3, 0.5))
    if is_open:
        k.box(beam * 1.7, 0.06, (depth * 0.7, depth * 0.8))
    elif k.chance(0.6):
        long, middle = k.between(0.2, 0.55), k.between(-0.05, 0.12)
        for level in range(k.count(1, 4)):
            with k.placed((0, middle, depth + 0.035 * level)):
                k.box(beam * 1.2 * 0.8**level, long * 0.65**level, (0, 0.035))
        k.rod((0, middle, depth), (0, middle, depth + k.between(0.1, 0.25)), 0.008)
        return
    for y in np.linspace(-0.2, 0.22, k.count(1 - is_open, 3)):
        mast, square = k.between(0.45, 0.9), k.chance(0.5)
        k.rod((0, y, 0.02), (0, y, mast), 0.007)
        if square:
            k.box(beam * 2.6, (y - 0.02, y - 0.017), (depth + 0.08, mast * 0.9), top=(0.6, 1))
        else:
            with k.placed((0, y, 0)):
                k.box(0.003, (0, 0.28), (depth + 0.05, mast), top=(1, 0.05))


def helicopter(k: Kit) -> None:
    r, tail = k.between(0.7, 1.1), k.between(4.5, 8)
    k.ball((0, 0, 0), (r * k.between(0.6, 1), k.between(1.8, 3.5), r))
    k.ball((0, 0.5, r * 0.8), (r * 0.5, 1.3, 0.45))
    k.rod((0, 1, 0.2), (0, tail, k.between(0.2, 0.8)), r * 0.45, tip=0.3)
    with k.placed((0, tail, 0.4), y=-90):
        _surface(k, k.between(0.8, 1.6), 0.7, 0.5, 0.5)
    k.rod((0, 0, r), (0, 0, r + 0.75), 0.1)
    if k.chance(0.2):  # a spinning rotor
        k.rod((0, 0, r + 0.7), (0, 0, r + 0.72), tail * 0.8, sides=16)
    blades, start = k.count(2, 5), k.pick(0, k.between(0, 90))
    for blade in range(blades):
        with k.placed((0, 0, r + 0.7), z=start + 360 * blade / blades):
            k.box(0.35, (0, tail * 0.85), 0.03)
    with k.both_sides():
        k.rod((0.2, 0, -r * 0.7), (r, 0, -r - 0.3), 0.05)
        if k.chance(0.6):
            k.rod((r, -1.6, -r - 0.3), (r, 1.3, -r - 0.3), 0.05)
        else:
            k.rod((r - 0.1, 0, -r - 0.2), (r + 0.1, 0, -r - 0.2), 0.3)


def balloon(k: Kit) -> None:
    """A hot-air balloon over its basket, or an airship over its cabin."""
    if k.chance(0.55):
        belly, drop = k.between(1.1, 1.6), k.between(0.15, 0.6)
        dome = [(np.cos(a), belly + np.sin(a) * 0.9) for a in np.linspace(0, np.pi / 2, 5)]
        k.lathe([(k.between(0.1, 0.3), 0), (0.65, belly * 0.5), (0.92, belly * 0.8), *dome])
        basket = k.between(0.15, 0.35)
        k.box(basket, basket, (-drop - basket * 0.8, -drop))
        with k.placed((0, 0, -drop)):
            k.legs(basket, basket, drop + 0.05, 0.015)
        return
    long = k.between(2.5, 5.5)
    k.ball((0, 0, 0), (1, long, 1))
    k.box(0.4, (-long * 0.4, -long * k.between(0, 0.15)), (-k.between(1.15, 1.4), -0.8), soft=0.1)
    for turn in range(0, 360, 90):
        with k.placed((0, long * 0.78, 0), y=turn):
            _surface(k, 1.1, long * 0.3, 0.2, 0.6)


def house(k: Kit) -> None:
    for wing in range(k.count(1, 3)):
        w, d, storeys = k.between(5, 14), k.between(5, 9), k.count(1, 3)
        at = (k.between(-5, 5) * bool(wing), k.between(-5, 5) * bool(wing), 0)
        with k.placed(at, z=90 * (wing % 2)):
            _walls(k, w, d, storeys)
            eave, top = k.pick(0, 0.6, 1), storeys * 3
            rise = d * k.between(0.2, 0.55)
            k.box(w + eave, d + eave, (top, top + rise), top=(k.pick(1, 1, 0.5), 0.01))
            if k.chance(0.4):
                k.box((w / 4, w / 4 + 0.7), 0.7, (top, top + rise + 0.8))
    if k.chance(0.25):
        k.box(k.between(16, 26), k.between(14, 24), (-0.2, 0))


def tower(k: Kit) -> None:
    w, d, floor = k.between(12, 40), k.between(12, 30), 0
    for _ in range(k.count(1, 4)):
        storeys = k.count(2, 16)
        with k.placed((0, 0, floor)):
            _walls(k, w, d, storeys)
        floor, w, d = floor + 3 * storeys, w * k.between(0.6, 0.9), d * k.between(0.6, 1)
    k.box(w * 0.6, d * 0.6, (floor, floor + k.between(1, 8)), top=k.pick(1, 1, 0.02))
    if k.chance(0.4):
        k.rod((0, 0, floor), (0, 0, floor + k.between(8, 25)), 0.4, tip=0.3)


def _walls(k: Kit, w: float, d: float, storeys: int) -> None:
    k.box(w, d, (0, 3 * storeys))
    if k.chance(0.7):
        k.box(1.2, (-d / 2 - 0.1, 0), (0, 2.1))
        for x in np.linspace(-w * 0.35, w * 0.35, k.count(2, 4)):
            for storey in range(storeys):
                k.box((x - w / 14, x + w / 14), d + 0.15, (3 * storey + 1, 3 * storey + 2.4))
