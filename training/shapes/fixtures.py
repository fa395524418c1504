"""Appliances, stairs, fences and street furniture."""

from __future__ import annotations

import numpy as np

from .kit import Kit


def fridge(k: Kit) -> None:
    w, d, h = (
        k.between(0.55, 0.95),
        k.between(0.55, 0.75),
        k.pick(k.between(0.8, 1.3), k.between(1.5, 2), 1.8),
    )
    soft, floor, door = k.pick(0, 0, 0.02), k.between(0.02, 0.11), k.between(0.03, 0.07)
    k.box(w, (0, d), (k.pick(0, 0, 0.02), h), soft=soft)
    with k.placed((0, d / 2, 0)):
        k.legs(w * 0.9, d * 0.9, 0.02, 0.04)
    split, x = (
        h * k.pick(1, k.between(0.6, 0.75), k.between(0.6, 0.75), k.between(0.3, 0.4)),
        k.pick(0.4, 0.4, 0.04),
    )
    length = k.between(0.15, 0.5)
    for low, high, grip in ((floor, split - 0.01, split - length - 0.05), (split, h, split + 0.04))[
        : 1 + (split < h)
    ]:
        k.box(w, (-door, -0.003), (low, high), soft=soft)
        top = min(grip + length, high - 0.04)
        k.path(
            [
                (x * w, -door, grip),
                (x * w, -door - 0.04, grip),
                (x * w, -door - 0.04, top),
                (x * w, -door, top),
            ],
            0.012,
        )


def appliance(k: Kit) -> None:
    """A cooker or a washing machine: a door low on the front, and controls above it."""
    w, d, h = k.between(0.5, 0.8), k.between(0.55, 0.65), k.between(0.8, 0.92)
    k.box(w, d, (k.pick(0, 0.03), h), soft=k.pick(0, 0.015))
    k.legs(w * 0.92, d * 0.9, 0.03, 0.04)
    k.box(w, (-d / 2 - 0.012, 0), (h - 0.12, h))
    for x in np.linspace(-0.35, 0.35, k.count(1, 6)) * w:
        k.rod((x, -d / 2, h - 0.06), (x, -d / 2 - 0.035, h - 0.06), 0.02)
    if k.chance(0.4):
        with k.placed((0, -d / 2, h * 0.48), x=90):
            k.ring(w * 0.3, 0.03)
        return
    k.box(w * 0.96, (-d / 2 - 0.02, 0), (k.between(0.08, 0.2), h - 0.14))
    k.rod((-w * 0.4, -d / 2 - 0.045, h - 0.2), (w * 0.4, -d / 2 - 0.045, h - 0.2), 0.01)
    if k.chance(0.7):
        with k.both_sides():
            for y in (-d / 4, d / 5):
                k.rod((w / 4, y, h), (w / 4, y, h + k.between(0.005, 0.02)), k.between(0.06, 0.1), sides=12)
    if k.chance(0.4):
        k.box(w, (d / 2 - 0.06, d / 2), (h, h + k.between(0.04, 0.2)))


def fireplace(k: Kit) -> None:
    w, d, h = k.between(1, 1.8), k.between(0.25, 0.7), k.between(0.9, 1.4)
    mouth, lip = h * k.between(0.55, 0.8), k.between(0.03, 0.12)
    with k.both_sides():
        k.box((w * k.between(0.25, 0.38), w / 2), (-d, 0), (0, mouth))
    k.box(w, (-d, 0), (mouth, h))
    k.box(w, (-0.03, 0), (0, h))
    k.box(w + 2 * lip, (-d - lip, 0), (h, h + k.between(0.03, 0.1)))
    k.box(w + lip, (-d - k.between(0, 0.4), 0), (0, k.between(0.02, 0.2)))
    if k.chance(0.4):
        k.box(w * 0.85, (-d * 0.9, 0), (h, h + k.between(0.6, 1.4)), top=(k.between(0.4, 1), 1))


def staircase(k: Kit) -> None:
    steps, w, rise, run = k.count(5, 16), k.between(0.7, 1.4), k.between(0.16, 0.21), k.between(0.2, 0.3)
    bend, style = k.pick(0, 0, 0, k.between(5, 28)), k.pick("treads", "treads", "risers", "solid")
    place, heading, sides = np.zeros(3), 0.0, k.pick((), (1,), (-1, 1), (-1, 1))
    edges: dict[int, list[np.ndarray]] = {-1: [], 1: []}
    corner = k.count(3, 12) if not bend and k.chance(0.3) else 99
    for step in range(steps):
        across = np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading)), 0])
        place = place + run * np.array([-across[1], across[0], 0]) + (0, 0, rise)
        with k.placed(place, z=heading):
            k.box(w, run * (1.1 + bend / 30), (-place[2] if style == "solid" else -0.04, 0))
            if style == "risers":
                k.box(w, (-run / 2, 0.02 - run / 2), (-rise, 0))
        for side, points in edges.items():
            points.append(place + across * side * w / 2)
        heading += bend + 30 * (corner <= step < corner + 3)
    for side, points in edges.items():
        if style != "solid":
            k.path([point - (0, 0, 0.1) for point in points], 0.06)
        if side in sides:
            k.path([point + (0, 0, 0.9) for point in points], 0.025)
            for point in points[:: k.pick(1, 1, 3)]:
                k.rod(point, point + (0, 0, 0.9), 0.015, sides=4)


def fence(k: Kit) -> None:
    w, h, post = k.between(1, 3), k.between(0.7, 1.9), k.between(0.04, 0.14)
    clear, tips = k.between(0.04, 0.2), k.pick(0, 0, k.between(0.08, 0.25))
    for x in k.pick((-w / 2, w / 2), (-w / 2, w / 2), (-w / 2,), (-w / 2, 0, w / 2)):
        with k.placed((x, 0, 0)):
            k.box(post, post, (0, h + k.pick(0, 0.08)))
            if tips:
                k.box(post * 1.3, post * 1.3, (h + 0.08, h + 0.16), top=0.1)
    k.box(w, 0.04, (clear + tips / 2, clear + tips / 2 + 0.05))
    k.box(w, k.between(0.04, 0.1), (h - tips - 0.05, h - tips))
    half = k.between(0.008, 0.05)
    for x in np.linspace(-w / 2, w / 2, k.count(6, 18))[1:-1]:
        k.box((x - half, x + half), 0.02, (clear, h - 0.05))
        if tips:
            k.box((x - half, x + half), 0.02, (h - 0.05, h), top=(0.1, 1))


def street_post(k: Kit) -> None:
    h, r = k.between(2, 6), k.between(0.03, 0.08)
    k.rod((0, 0, 0), (0, 0, h), r, tip=k.pick(1, 0.6))
    if k.chance(0.7):
        foot = r * k.between(1.6, 4)
        k.lathe([(0, 0), (foot, 0), (foot * 0.8, k.between(0.02, 0.6)), (r, 0.7)], sides=k.pick(4, 12))
    style = k.pick("sign", "arm", "arms", "lantern", "lantern")
    if style == "sign":
        k.rod((0, -r, h - 0.2), (0, -r - 0.02, h - 0.2), k.between(0.25, 0.5), sides=k.pick(3, 4, 8, 16))
        return
    reach = 0 if style == "lantern" else k.between(0.4, 1.6)
    for turn in (0, 180)[: 1 + (style == "arms")]:
        with k.placed((0, 0, h), z=turn):
            k.path([(0, 0, 0), (0, reach * 0.3, 0.3 * reach), (0, reach, 0.4 * reach)], r * 0.6)
            with k.placed((0, reach, 0.4 * reach - 0.4 * (reach > 0))):
                k.lathe(
                    [(0, 0), (0.1, 0), (0.2, 0.35), (0.26, 0.35), (0, k.between(0.4, 0.6))],
                    sides=k.pick(4, 6, 12),
                )


def turned_piece(k: Kit) -> None:
    """A chess piece, a candlestick or a cone: round, with a wide foot."""
    h, stem, head = k.between(2.5, 7), k.between(0.15, 0.5), k.between(0.3, 0.8)
    foot = [(0, 0), (1, 0), (1, k.between(0.08, 0.4)), (k.between(0.6, 0.9), 0.45)]
    if k.chance(0.2):
        k.box(2.3, 2.3, (0, 0.15))
        k.lathe([(0.9, 0.1), (stem / 2, h / 2 + 1), (0, h / 2 + 1)])
        return
    k.lathe(
        [
            *foot,
            (stem * 1.4, 0.8),
            (stem, h * 0.68),
            (head, h * 0.7),
            (stem, h * 0.74),
            (stem, h * 0.8),
            (0, h * 0.8),
        ]
    )
    if k.chance(0.6):
        k.ball((0, 0, h * 0.8 + head / 2), (head, head, head * k.between(1, 1.6)))
    else:
        k.lathe([(stem, h * 0.8), (head, h), (head * 0.7, h), (0, h - 0.3)])


def television(k: Kit) -> None:
    """An old one, or a microwave oven: a window with controls beside or below it."""
    w, h, d = k.between(0.45, 0.8), k.between(0.3, 0.5), k.between(0.3, 0.5)
    front, side = k.pick(d, d * k.between(0.25, 0.6)), k.pick(0, w * 0.22)
    k.box(w, (0, front), (0, h), soft=k.pick(0, 0.015))
    with k.placed((0, front, 0), x=-90):
        k.box(w * 0.85, (-h * 0.85, 0), (0, d - front + 0.001), top=(0.7, 1))
    sill = 0.03 if side else 0.08
    k.box((0.03 - w / 2, w / 2 - 0.03 - side), (-0.015, 0.01), (sill, h - 0.03), soft=k.pick(0, 0.02))
    for step in np.linspace(0.2, 0.8, k.count(2, 5)):
        x, z = ((w - side) / 2 - 0.01, h * step) if side else (w * step / 2, sill / 2)
        k.rod((x, 0, z), (x, -0.015, z), 0.014)
    if k.chance(0.6):
        with k.placed((0, front / 2, -0.012)):
            k.legs(w * 0.9, front * 0.85, 0.012, 0.035)


def container(k: Kit) -> None:
    """An open crate, bin or pail."""
    flare, wall = k.pick(1, k.between(0.7, 0.97)), k.between(0.02, 0.08)
    profile = [
        (0, 0),
        (flare, 0),
        (1, 0.92),
        *[(1.05, 0.93), (1.05, 1)] * k.chance(0.5),
        (1, 1),
        (1 - wall, 1),
    ]
    with k.placed(scale=(1, k.pick(1, k.between(0.5, 1)), k.between(0.6, 3))):
        k.lathe([*profile, (flare - wall, wall), (0, wall)], sides=k.pick(4, 4, 16))
