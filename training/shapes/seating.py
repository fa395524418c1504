"""Things to sit and lie on."""

from __future__ import annotations

import numpy as np

from .kit import Kit


def chair(k: Kit) -> None:
    w, d, h = k.between(0.38, 0.62), k.between(0.38, 0.6), k.between(0.33, 0.5) * k.pick(1, 1, 1, 1, 1.6)
    soft, bar = k.pick(0, 0, 0.03), k.between(0.02, 0.06)
    k.box(w, d, (h - k.between(0.02, 0.1), h), soft=soft)
    _seat_support(k, w, d, h - 0.02, bar)
    with k.placed((0, d / 2 - bar / 2, h), x=-k.pick(0, k.between(3, 22), k.between(3, 15))):
        _backrest(k, w, k.between(0.25, 0.75), bar, soft)
    if k.chance(0.35):
        top = h + k.between(0.15, 0.26)
        with k.both_sides():
            k.box((w / 2 - 0.03, w / 2 + 0.03), d, (top - 0.03, top), soft=soft)
            k.box((w / 2 - 0.02, w / 2 + 0.01), (-d / 2, k.pick(bar - d / 2, bar - d / 2, d / 2)), (h, top))


def _seat_support(k: Kit, w: float, d: float, h: float, bar: float) -> None:
    style = k.pick("legs", "legs", "legs", "legs", "swivel", "swivel", "disc", "sled")
    if style == "legs":
        k.legs(w, d, h, bar)
        if k.chance(0.35):
            z = h * k.between(0.25, 0.5)
            with k.both_sides():
                k.rod((w / 2 - bar / 2, -d / 2, z), (w / 2 - bar / 2, d / 2, z), bar / 3, sides=4)
            k.rod((-w / 2, 0, z), (w / 2, 0, z), bar / 3, sides=4)
    elif style == "sled":
        with k.both_sides():
            corners = [(w / 2, -d / 2, h), (w / 2, -d / 2, 0), (w / 2, d / 2, 0)]
            k.path([*corners, k.pick((0, d / 2, 0), (w / 2, d / 2, h))], 0.013)
    else:
        k.rod((0, 0, 0.02 if style == "disc" else 0.1), (0, 0, h), 0.03)
        if style == "swivel":
            k.star_base(k.between(0.25, 0.36))
        else:
            radius = k.between(0.18, 0.28)
            k.lathe([(0, 0), (radius, 0), (radius, 0.01), (0.06, k.between(0.012, 0.06)), (0.03, 0.1)])


def _backrest(k: Kit, w: float, h: float, bar: float, soft: float) -> None:
    style = k.pick("solid", "solid", "pad", "rails", "spindles")
    if style == "solid":
        k.box(w, bar * k.between(0.6, 2), (0, h), soft=soft, top=(k.between(0.8, 1.1), 1))
        return
    with k.both_sides():
        k.box((w / 2 - bar, w / 2), bar, (0, h))
    k.box(w, bar, (h * (k.between(0.3, 0.65) if style == "pad" else 0.85), h), soft=soft)
    if style == "rails":
        for z in np.linspace(0, h * 0.85, k.count(3, 5))[1:-1]:
            k.box(w, bar / 2, (z, z + 0.05))
    if style == "spindles":
        for x in np.linspace(-w / 2, w / 2, k.count(3, 7))[1:-1]:
            k.box((x - bar / 3, x + bar / 3), bar / 2, (0, h))


def stool(k: Kit) -> None:
    w, h = k.between(0.28, 0.45), k.between(0.35, 0.85)
    with k.placed((0, 0, h)):
        k.lathe(
            [(0, -0.02), (w * 0.65, -0.02), (w * 0.65, 0.02), (w * 0.5, 0.04), (0, 0.04)],
            square=k.pick(2, 2, 6),
        )
    _seat_support(k, w, w, h, k.between(0.02, 0.05))


def bench(k: Kit) -> None:
    w, d, h, bar = k.between(1, 2.4), k.between(0.35, 0.6), k.between(0.35, 0.5), k.between(0.04, 0.09)
    slats = k.pick(1, 3, 4, 5)
    for y in np.arange(slats) * d / slats - d / 2:
        k.box(w, (y, y + 0.88 * d / slats), (h - 0.04, h))
    if k.chance(0.6):
        k.legs(w * k.between(0.75, 1), d, h - 0.02, bar)
    else:
        with k.both_sides():
            k.box((w * 0.42 - bar, w * 0.42), d * 0.9, (0, h - 0.03))
    if k.chance(0.7):
        with k.placed((0, d / 2, h), x=-k.between(0, 18)):
            _backrest(k, w, k.between(0.3, 0.55), 0.04, 0)


def sofa(k: Kit) -> None:
    seats, d = k.pick(1, 2, 2, 3, 3, 4), k.between(0.7, 1.05)
    w, foot = seats * k.between(0.55, 0.85), k.pick(0, 0, k.between(0.02, 0.06), k.between(0.05, 0.2))
    seat, top, soft = k.between(0.36, 0.5), k.between(0.62, 1.0), k.pick(0, 0.03, 0.05, 0.09)
    arm, back = k.pick(0, *[k.between(0.07, 0.3)] * 5), k.between(0.1, 0.28)
    cushion, frame_soft = k.pick(0, *[k.between(0.08, 0.15)] * 3), k.pick(0, soft)
    k.box(w, d, (foot, seat - cushion), soft=frame_soft / 2)
    with k.placed((0, d / 2 - back / 2, foot), x=-k.pick(0, 0, k.between(3, 12))):
        k.box(w + k.pick(0, 2 * arm), back, (0, top - foot), soft=frame_soft, top=(1, k.pick(1, 1, 0.6)))
    if foot:
        k.legs(w + arm, d * 0.9, foot + 0.01, k.between(0.04, 0.09))
    if arm:
        height, rolled = min(seat + k.between(0.08, 0.35), top), k.chance(0.25)
        with k.both_sides():
            k.box((w / 2, w / 2 + arm), d, (foot, height), soft=frame_soft)
            if rolled:
                k.rod(
                    (w / 2 + arm * 0.7, -d / 2, height),
                    (w / 2 + arm * 0.7, d / 2, height),
                    arm * 0.65,
                    sides=12,
                )
    pillows, lean, rise = k.chance(0.65), k.between(0, 20), top - seat + k.between(-0.05, 0.12)
    for x in np.arange(seats) * w / seats - w / 2:
        if cushion:
            k.box(
                (x + 0.004, x + w / seats - 0.004),
                (-d / 2 - 0.02, d / 2 - back),
                (seat - cushion, seat),
                soft=soft,
            )
        if pillows:
            with k.placed((0, d / 2 - back - 0.1, seat), x=-lean):
                k.box((x + 0.005, x + w / seats - 0.005), 0.16, (0, rise), soft=soft)
    if seats > 1 and k.chance(0.25):
        reach = -d / 2 - k.between(0.5, 1.6)
        k.box((w / 2 - 0.75, w / 2 + arm), (reach, -d / 2), (foot, seat), soft=soft)
        if k.chance(0.6):
            k.box((w / 2 + arm - back, w / 2 + arm), (reach, d / 2), (foot, top), soft=frame_soft)
        if foot:
            with k.placed((w / 2 - 0.35, reach + 0.15, 0)):
                k.legs(0.6, 0.2, foot, 0.05)


def bed(k: Kit) -> None:
    w, d = k.between(0.9, 2.1), k.between(1.9, 2.25)
    foot, rim = (
        k.pick(0, 0, k.between(0.04, 0.3), k.between(0.1, 0.3)),
        k.pick(0, 0.03, k.between(0.03, 0.25)),
    )
    deck, post = foot + k.between(0.06, 0.3), k.between(0.04, 0.1)
    top = _bedding(k, w, d, deck)
    k.box(w + 2 * rim, d + rim, (foot, deck))
    if foot:
        k.legs(w + 2 * rim, d + rim, foot + 0.01, post)
    head, floor = top + k.between(0.15, 0.8), k.pick(0, foot)
    wide = w + 2 * rim + k.pick(0, 0, 0, 0.1, k.between(0.3, 1.1))
    for side, height, chance in ((1, head, 0.9), (-1, k.between(deck, (top + head) / 2), 0.35)):
        if k.chance(chance):
            with k.placed((0, side * (d + rim + post) / 2, floor)):
                _bed_end(k, wide if side > 0 else w + 2 * rim, height - floor, post)
    extra = k.pick("bunk", "posts", "stands", *[""] * 7)
    if extra == "stands":
        with k.both_sides():
            k.box((w / 2 + rim, w / 2 + rim + 0.45), (d / 2 - 0.4, d / 2), (k.pick(0, foot), top * 0.9))
    elif extra:
        high = k.between(1.6, 2.1)
        with k.both_sides():
            for y in (-d / 2, d / 2):
                k.rod((w / 2, y, 0), (w / 2, y, high), post / 2, sides=4)
            k.rod((w / 2, -d / 2, high - 0.05), (w / 2, d / 2, high - 0.05), post / 3, sides=4)
        if extra == "bunk":
            k.box(w, d, (high - 0.55, high - 0.45))
            _bedding(k, w, d, high - 0.45)


def _bedding(k: Kit, w: float, d: float, deck: float) -> float:
    top, soft = deck + k.between(0.1, 0.3), k.pick(0, 0.03, 0.07)
    k.box(w, d, (deck - 0.03, top), soft=soft)
    if k.chance(0.5):
        k.box(
            w + 0.05,
            (-d / 2 - 0.02, d * k.between(-0.2, 0.28)),
            (deck * k.between(0.4, 1), top + 0.025),
            soft=soft,
        )
    if k.chance(0.75):
        count, lean, thick = 1 + (w > 1.25), k.pick(0, k.between(5, 60)), k.between(0.08, 0.18)
        for x in (np.arange(count) + 0.5) * w / count - w / 2:
            with k.placed((x, d / 2 - 0.25, top + thick / 3 + lean / 500), x=lean):
                k.box(min(0.7, 0.85 * w / count), 0.4, thick, soft=k.pick(soft, 0.1))
    return top


def _bed_end(k: Kit, w: float, h: float, post: float) -> None:
    if k.chance(0.35):
        _backrest(k, w, h, post, 0)
    else:
        k.box(w, post * k.pick(1, 1, 2.5), (0, h))
    if k.chance(0.25):
        with k.placed((0, 0, h), x=90, scale=(1, k.between(0.15, 0.4), 1)):
            k.rod((0, 0, -post / 2), (0, 0, post / 2), w / 2, sides=16)
    if k.chance(0.3):
        with k.both_sides():
            k.rod((w / 2, 0, 0), (w / 2, 0, h + 0.08), post * 0.7)
            k.ball((w / 2, 0, h + 0.1), post)
