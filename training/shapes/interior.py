"""What else a home holds: flat things, hanging things and shelters."""

from __future__ import annotations

import numpy as np

from .kit import Kit, grid_quads, split_quads


def door(k: Kit) -> None:
    w, h, thick = k.between(0.7, 1) * k.pick(1, 1, 1, 2), k.between(1.95, 2.3), k.between(0.035, 0.06)
    k.box(w, thick, (0, h))
    if k.chance(0.6):
        wide, deep = k.between(0.04, 0.12), k.between(0.08, 0.2)
        k.box(w + 2 * wide, deep, (h, h + wide))
        with k.both_sides():
            k.box((w / 2, w / 2 + wide), deep, (0, h))
    if k.chance(0.6):
        for span in ((0.22, 0.8), (1, h - 0.14)):
            k.box(w - 0.25, thick + 0.015, span)
    grip = k.between(0.88, 1.02)
    for side in (-0.07, 0.07):
        k.path(
            [(w * 0.42, 0, grip), (w * 0.42, side, grip), (w * 0.42 - k.pick(0.01, 0.12), side, grip)], 0.014
        )


def curtain(k: Kit) -> None:
    w, h, gap, tied = (
        k.between(0.6, 1.6),
        k.between(1.3, 2.6),
        k.pick(0, k.between(0.05, 0.6)),
        k.pick(0, k.between(0.3, 0.7)),
    )
    across, down = np.meshgrid(np.linspace(0, 1, 40), np.linspace(0, 1, 8))
    folds = np.sin(across * k.between(20, 50)) * k.between(0.02, 0.06) * (1 + down * k.pick(0, 1))
    x = gap + w - across * w * (1 - tied * np.minimum(down * 1.6, 1) ** 2)
    with k.both_sides():
        k.parts.append(
            (
                np.stack([x, folds, h * (1 - down)], -1).reshape(-1, 3),
                split_quads(grid_quads(8, 40, wrap=False)),
            )
        )
    if k.chance(0.7):
        k.rod((-w - gap - 0.12, 0, h), (w + gap + 0.12, 0, h), k.between(0.012, 0.035))
    elif k.chance(0.6):
        k.box(2 * (w + gap) + 0.05, 0.18, (h - 0.25, h))


def keyboard(k: Kit) -> None:
    w, d, thick, slope = (
        k.between(0.3, 0.48),
        k.between(0.12, 0.2),
        k.between(0.005, 0.025),
        k.pick(0, k.between(2, 8)),
    )
    with k.placed((0, 0, thick), x=slope):
        k.box(w, d, (-thick, 0))
        rise, taper = k.between(0.002, 0.01), k.pick(1, 0.8)
        for x in np.arange(0.02 - w / 2, w / 2 - 0.025, 0.021):
            for y in np.arange(5) * 0.02 - 0.045:
                k.box((x, x + 0.017), (y, y + 0.017), (0, rise), top=taper)
    if slope:
        k.box(w, d * 0.95, (-np.sin(np.radians(slope)) * d / 2, thick / 3))


def cooker_hood(k: Kit) -> None:
    w, d, lip, rise = k.between(0.6, 1.2), k.between(0.45, 0.6), k.between(0.02, 0.1), k.between(0.02, 0.4)
    flue, back = k.between(0.2, 0.4), k.pick(0, d / 2, d / 2)
    start = len(k.parts)
    k.box(w, d, (0, lip))
    k.box(w, d, (lip, lip + rise), top=(flue / w, flue / d))
    k.box(flue, flue, (lip + rise, lip + rise + k.between(0.2, 0.9)))
    for vertices, _ in k.parts[start:]:
        vertices[:, 1] += back * (1 - flue / d) * ((vertices[:, 2] - lip) / rise).clip(0, 1)


def tent(k: Kit) -> None:
    w, d, style = k.between(2, 5), k.between(2, 6), k.pick("ridge", "dome", "canopy", "canopy")
    if style == "dome":
        with k.placed(scale=(w / 2, d / 2, k.between(1.1, 2))):
            arcs = [(np.cos(a), np.sin(a)) for a in np.linspace(0, np.pi / 2, 6)]
            k.lathe([*[(0, 0)] * k.chance(0.7), *arcs], sides=k.pick(4, 6, 12))
        return
    eave = k.pick(0, 0.6) if style == "ridge" else k.between(1.9, 2.5)
    k.box(
        w, d, (eave, eave + w * k.between(0.2, 0.6)), top=(0.01, 1 if style == "ridge" else k.pick(0.01, 0.5))
    )
    if style == "ridge" or k.chance(0.3):
        k.box(w, d, (0, eave + 0.001))
    else:
        vertices, triangles = k.parts.pop()
        k.parts.append((vertices, triangles[vertices[triangles, 2].max(axis=1) > eave + 0.01]))
        k.legs(w, d, eave, 0.07)
