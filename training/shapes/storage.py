"""Things to put things on and in."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from .kit import Kit


def table(k: Kit) -> None:
    w, h = k.between(0.5, 2.2), k.pick(k.between(0.3, 0.5), k.between(0.68, 0.8), k.between(0.68, 1.0))
    d, slab = min(w, k.between(0.45, 1.2)), k.between(0.015, 0.08)
    is_round = k.chance(0.3)
    if is_round:
        with k.placed(scale=(w / 2, d / 2, 1)):
            k.lathe([(0, h - slab), (1, h - slab), (1, h), (0, h)], sides=24)
    else:
        k.box(w, d, (h - slab, h))
    inset = k.between(0.55, 0.7) if is_round else k.pick(1, k.between(0.75, 0.97), k.between(0.85, 0.97))
    w, d, h = w * inset, d * inset, h - slab
    style = k.pick("legs", "legs", "legs", "legs", "column", "panels", "trestle", "crossed")
    if style == "legs":
        k.legs(w, d, h, k.between(0.025, 0.1))
        if k.chance(0.55):
            k.box(w - 0.02, d - 0.02, (h - k.between(0.04, 0.14), h))
    elif style == "column":
        k.rod((0, 0, 0.02), (0, 0, h), k.between(0.03, 0.14), sides=k.pick(4, 12))
        if k.chance(0.4):
            k.star_base(d * k.between(0.35, 0.55))
        else:
            radius = d * k.between(0.25, 0.45)
            k.lathe([(0, 0), (radius, 0), (radius, 0.025), (0, k.between(0.025, 0.15))], sides=k.pick(4, 16))
    else:
        _end_supports(k, style, w, d, h)
    if style in ("legs", "panels") and k.chance(0.25):
        z = h * k.between(0.15, 0.5)
        k.box(w - 0.02, d - 0.02, (z, z + 0.025))


def _end_supports(k: Kit, style: str, w: float, d: float, h: float) -> None:
    bar = k.between(0.02, 0.07)
    with k.both_sides():
        if style == "panels":
            k.box((w / 2 - bar, w / 2), d, (0, h))
        elif style == "trestle":
            k.box((w / 2 - bar, w / 2), k.between(0.05, 0.3), (0, h))
            k.box((w / 2 - bar, w / 2 + 0.01), d, (0, 0.05))
        else:
            for side in (-1, 1):
                k.rod((w / 2, side * d / 2, 0), (w / 2, -side * d / 2, h), bar / 2, sides=4)


def desk(k: Kit) -> None:
    w, d, h = k.between(1, 2), k.between(0.5, 0.9), k.between(0.7, 0.8)
    slab, lip = k.between(0.02, 0.06), k.pick(0, 0.02, 0.04)
    k.box(w + 2 * lip, d + 2 * lip, (h, h + slab))
    style, unit_width, clear = (
        k.pick("legs", "panels", "panels", "trestle"),
        k.between(0.33, 0.5),
        k.pick(0, 0, 0.04, 0.2),
    )
    if style == "legs":
        k.legs(w, d, h, k.between(0.03, 0.07))
    else:
        _end_supports(k, style, w, d, h)
    rows, pull = k.count(2, 4), _pull_style(k)
    for side in k.pick((), (1,), (1,), (1, -1)):
        with k.placed((side * (w - unit_width) / 2, 0, clear)):
            k.box(unit_width, d, (0, h - clear))
            _drawers(k, unit_width, -d / 2, _row_edges(k, 0.04, h - clear, rows), pull)
    if k.chance(0.55):
        k.box(w, (d / 2 - 0.05, d / 2 - 0.03), (k.pick(0, k.between(0.15, 0.45)), h))
    if k.chance(0.35):
        k.box(w * k.between(0.4, 1), d * 0.9, (h - 0.11, h - k.pick(0, 0.09)))
    if k.chance(0.3):
        reach = -d / 2 - k.between(0.6, 1.3)
        k.box((w / 2 - 0.55, w / 2 + lip), (reach, -d / 2), (h, h + slab))
        k.box((w / 2 - 0.55, w / 2), (reach, reach + k.pick(0.03, 0.4)), (0, h))
    if k.chance(0.28):
        high, deep = k.between(0.15, 1.1), k.between(0.2, 0.35)
        with k.placed((0, (d - deep) / 2, h + slab)):
            k.box(w, deep, (high - k.pick(0.02, high * 0.4), high))
            _end_supports(k, "panels", w, deep, high)
            if k.chance(0.7):
                k.box(w, (deep / 2 - 0.02, deep / 2), (0, high))


def dresser(k: Kit) -> None:
    w, d, h = k.between(0.6, 1.8), k.between(0.38, 0.6), k.between(0.65, 1.45)
    top = _chest(k, w, d, h, rows=k.count(3, 6), columns=k.count(1, 3) if w > 1 else 1)
    if k.chance(0.12):
        k.box(w * k.between(0.5, 0.9), (d / 2 - 0.04, d / 2), (top, top + k.between(0.5, 1)))


def night_stand(k: Kit) -> None:
    w, d, h = k.between(0.36, 0.7), k.between(0.33, 0.52), k.between(0.4, 0.7)
    style = k.pick("chest", "chest", "chest", "legs", "niche")
    if style == "chest":
        _chest(k, w, d, h, rows=k.count(1, 3), columns=1)
        return
    under, lip = h * k.between(0.45, 0.75), k.pick(0, 0.015, 0.03)
    k.box(w, d, (under, h))
    k.box(w + 2 * lip, d + 2 * lip, (h, h + 0.025))
    _drawers(k, w, -d / 2, _row_edges(k, under, h, k.pick(1, 1, 2)), _pull_style(k))
    if style == "legs":
        k.legs(w, d, under, k.between(0.03, 0.055))
    else:
        _end_supports(k, "panels", w, d, under)
        k.box(w, (d / 2 - 0.015, d / 2), (0.03, under))
    if style == "niche" or k.chance(0.5):
        z = k.between(0.04, 0.16)
        k.box(w, d, (z - k.pick(0.02, z * (style == "niche") + 0.001), z))


def wardrobe(k: Kit) -> None:
    w, d, h = k.between(0.6, 2.2), k.between(0.45, 0.68), k.between(1.6, 2.3)
    floor = _carcass(k, w, d, h)
    split = floor + k.pick(0.02, 0.02, k.between(0.2, 0.7))
    if split > floor + 0.1:
        _drawers(k, w, -d / 2, _row_edges(k, floor + 0.02, split, k.count(1, 3)), _pull_style(k))
    _doors(k, w, -d / 2, (split, floor + h - 0.02), max(round(w / 0.5), 1), k.between(0.9, 1.15))


def counter(k: Kit) -> None:
    """A kitchen unit or a sideboard: doors below, drawers above."""
    w, d, h = k.between(0.45, 2), k.between(0.4, 0.62), k.between(0.55, 0.85)
    floor = _carcass(k, w, d, h)
    split, doors = floor + h - k.pick(0.02, 0.17, 0.17), max(round(w / 0.45), 1)
    _doors(k, w, -d / 2, (floor + 0.02, split), doors, split - k.between(0.1, 0.2))
    if split < floor + h - 0.1:
        _drawers(k, w, -d / 2, np.array([split, floor + h - 0.01]), _pull_style(k), doors)


def _chest(k: Kit, w: float, d: float, h: float, rows: int, columns: int) -> float:
    floor = _carcass(k, w, d, h)
    edges = _row_edges(k, floor + k.pick(0.02, k.between(0.03, 0.12)), floor + h - 0.02, rows)
    pull, split_top = _pull_style(k), rows > 2 and k.chance(0.3)
    _drawers(k, w - 0.04, -d / 2, edges[: len(edges) - split_top], pull, columns)
    if split_top:
        _drawers(k, w - 0.04, -d / 2, edges[-2:], pull, columns + 1)
    return floor + h


def _carcass(k: Kit, w: float, d: float, h: float) -> float:
    """A closed body on some kind of foot. Gives the height of its floor."""
    foot = k.pick("none", "none", "plinth", "kick", "feet", "feet", "legs", "sides", "skirt")
    floor = 0 if foot == "none" else k.between(0.1, 0.25) if foot == "legs" else k.between(0.03, 0.11)
    k.box(w, d, (floor, floor + h))
    if foot in ("feet", "legs"):
        inset = k.pick(0, 0, 0.05)
        k.legs(w - inset, d - inset, floor, k.between(0.035, 0.09))
    elif foot == "sides":
        _end_supports(k, "panels", w, d, floor)
        k.box(w, (0.02 - d / 2, 0.04 - d / 2), (k.pick(0, floor / 2), floor))
    elif foot == "kick":
        k.box(w - k.pick(0, 0.08), (0.05 - d / 2, d / 2), (0, floor))
    elif foot != "none":
        k.box(w + 0.03, (-d / 2 - 0.015, d / 2), (floor / 2 if foot == "skirt" else 0, floor))
        if foot == "skirt":
            k.legs(w + 0.03, d + 0.02, floor, 0.09)
    if k.chance(0.65):
        lip = k.between(0.008, 0.04)
        k.box(
            w + 2 * lip,
            (-d / 2 - lip, d / 2 + k.pick(0, lip)),
            (floor + h, floor + h + k.between(0.015, 0.045)),
        )
    return floor


def _row_edges(k: Kit, low: float, high: float, rows: int) -> np.ndarray:
    """Drawers are equal, or get shallower towards the top."""
    heights = np.linspace(1, k.pick(1, 1, k.between(0.45, 0.9)), rows)
    return low + (high - low) * np.append(0, np.cumsum(heights)) / heights.sum()


def _pull_style(k: Kit) -> tuple[str, float, float, float]:
    """The kind of handle, how high on its drawer it sits, how far the drawer stands out, and the gaps."""
    kind = k.pick("knob", "knob", "knobs", "bar", "bar", "none")
    return kind, k.pick(0.5, 0.5, k.between(0.55, 0.85)), k.between(0.003, 0.022), k.between(0.003, 0.014)


def _drawers(
    k: Kit, w: float, front: float, edges: np.ndarray, pull: tuple[str, float, float, float], columns: int = 1
) -> None:
    kind, rise, proud, gap = pull
    each = w / columns
    for x in (np.arange(columns) + 0.5) * each - w / 2:
        for low, high in pairwise(edges):
            with k.placed((x, front - proud, low + (high - low) * rise)):
                k.box(
                    each - 2 * gap, (0, proud), ((low - high) * rise + gap, (high - low) * (1 - rise) - gap)
                )
                if kind == "bar":
                    k.box(each * 0.35, (-0.025, 0), 0.014)
                for side in {"knob": (0,), "knobs": (-0.28, 0.28)}.get(kind, ()):
                    k.rod((side * each, 0, 0), (side * each, -0.028, 0), 0.009, tip=2)


def _doors(k: Kit, w: float, front: float, span: tuple[float, float], count: int, handle: float) -> None:
    each, length, proud = w / count, k.pick(0.03, k.between(0.08, 0.3)), k.between(0.005, 0.02)
    for door in range(count):
        x, side = (door + 0.5) * each - w / 2, 1 - 2 * (door % 2)
        with k.placed((x, front - proud, 0)):
            k.box(each - 0.01, (0, proud), span)
            with k.placed((side * each * 0.4, 0, handle)):
                k.box(0.018, (-0.03, 0), length)


def shelf(k: Kit) -> None:
    w, d, h = k.between(0.5, 1.8), k.between(0.22, 0.45), k.between(0.8, 2.2)
    board, floor = k.between(0.015, 0.04), k.pick(0.04, k.between(0.05, 0.14), k.between(0.05, 0.14))
    edges, closed = _row_edges(k, floor, h, max(round(h / k.between(0.28, 0.45)), 2)), k.chance(0.75)
    for z in edges[: len(edges) - k.chance(0.1)]:
        k.box(w, d, (z - board, z))
    if closed:
        for x in np.linspace(-w / 2, w / 2, 2 + (w > 1) * k.count(0, 2)):
            k.box((x - board / 2, x + board / 2), d, (0, h))
        if k.chance(0.7):
            k.box(w, (d / 2 - 0.01, d / 2), (0, h))
        if k.chance(0.7):
            k.box(w, (k.pick(0, 0.02) - d / 2, 0.04 - d / 2), (0, floor))
        if k.chance(0.25):
            k.box(w + 0.08, d + 0.05, (h, h + 0.04))
        if k.chance(0.2):
            _doors(k, w, -d / 2, (floor, edges[min(2, len(edges) - 2)]), 2, edges[1])
    else:
        k.legs(w, d, h, 0.035)
    if k.chance(0.35):
        for low, high in pairwise(edges):
            for _ in range(k.count(0, 4)):
                x = k.between(-w / 2, w / 2 - 0.2)
                k.box(
                    (x, x + k.between(0.03, 0.2)), d * 0.7, (low, low + (high - low) * k.between(0.4, 0.85))
                )
