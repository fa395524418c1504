"""People and animals, roughly: enough to show where legs, heads and hats go."""

from __future__ import annotations

import numpy as np

from .kit import Kit, grid_quads, split_quads


def person(k: Kit) -> None:
    fat, hip, head = k.between(0.8, 1.5), k.between(0.75, 1), k.between(0.1, 0.15)
    k.ball((0, 0, hip + 0.36), (0.19 * fat, 0.12 * fat, 0.26))
    k.ball((0, 0, hip + 0.08), (0.17 * fat, 0.12 * fat, 0.2))
    k.ball((0, -0.02, hip + 0.6 + head), (head * 0.8, head * 0.9, head * 1.1))
    stance, stride, lift = (
        k.between(0.08, 0.25),
        k.pick(0, 0, k.between(0, 0.35)),
        np.radians(k.pick(8, 15, 45, 90, 90)),
    )
    for side in (-1, 1):
        foot = np.array([side * stance, side * stride, 0.05])
        k.limb([(side * 0.09, 0, hip), (foot[0] * 0.8, foot[1] / 2 - 0.03, hip * 0.53), foot], 0.09 * fat)
        k.ball(foot - (0, 0.06, 0.01), (0.05, 0.13, 0.04))
        shoulder, arm = (
            np.array([side * 0.19 * fat, 0, hip + 0.5]),
            0.3 * np.array([side * np.sin(lift), 0, -np.cos(lift)]),
        )
        hand = shoulder + 2 * arm + k.pick(0, 0, 1) * np.array([0, -0.2, 0.1]) - (0, side * stride, 0)
        k.limb([shoulder, shoulder + arm, hand], 0.055 * fat, 0.78)
        k.ball(hand, 0.05)


def animal(k: Kit) -> None:
    """On two, four, six or eight legs."""
    pairs, girth = k.pick(1, 2, 2, 2, 2, 3, 3, 4), k.between(0.14, 0.3)
    crawls = pairs > 2 or (pairs == 2 and k.chance(0.12))
    back = girth + (k.between(0.03, 0.25) if crawls else k.between(0.15, 0.6))
    k.ball((0, 0.18, back), (girth * 0.85, 0.38, girth))
    k.ball((0, -0.2, back + 0.02), np.array([0.8, 1.5, 1]) * girth * (0.6 if crawls else 1))
    rise = np.radians(k.between(-10, 10) if crawls else k.between(0, 70))
    head = np.array([0, -0.4, back]) + k.between(0.1, 0.25 if crawls else 0.6) * np.array(
        [0, -np.cos(rise), np.sin(rise)]
    )
    k.rod((0, -0.3, back), head, girth * 0.5, tip=0.6)
    with k.placed(head, x=k.between(0, 50)), k.both_sides():
        k.ball((0, -0.06, 0), np.array([0.07, 0.15, 0.08]) * k.between(0.8, 1.5))
        k.rod((0.04, 0, 0.04), (k.between(0.05, 0.2), 0.04, k.between(0.12, 0.3)), 0.025, tip=0.2)
    thick, tail = k.between(0.012, 0.03) if crawls else k.between(0.05, 0.11), k.between(0.05, 0.9)
    if pairs < 3:
        k.limb(
            [(0, 0.48, back), (0, 0.5 + tail / 2, back * 0.9), (0, 0.5 + tail, back * k.between(0.3, 1.3))],
            tail * 0.1,
            0.5,
        )
    spread, knee = k.between(0.35, 0.9), k.between(-0.05, 0.3)
    with k.both_sides():
        for y in np.linspace(-0.33, 0.36, pairs) if pairs > 1 else (0.1,):
            if crawls:
                k.limb(
                    [(0, y / 3 - 0.1, back), (spread / 2, y * 1.2, back + knee), (spread, y * 2.2, 0)],
                    thick,
                )
            else:
                k.limb(
                    [(girth * 0.55, y, back), (girth * 0.6, y * 1.2, back * 0.4), (girth * 0.6, y * 1.1, 0)],
                    thick,
                    0.6,
                )


def face(k: Kit) -> None:
    """A head as one smooth skin: whole, or only the front that a scanner sees."""
    whole = k.chance(0.3)
    reach = np.pi if whole else k.between(1.0, 1.9)
    turn, rise = np.meshgrid(
        np.linspace(-1, 1, k.pick(21, 41, 61)),
        np.linspace(-k.between(0.85, 1.3), k.between(0.6, 1.2) + whole, k.pick(24, 48)),
    )
    turn, rise = reach * turn * (0.4 + 0.6 * np.abs(turn)), rise.clip(max=np.pi / 2)

    def bump(at: tuple[float, float], size: tuple[float, float]) -> np.ndarray:
        return np.exp(-(((np.abs(turn) - at[0]) / size[0]) ** 2) - ((rise - at[1]) / size[1]) ** 2)

    nose = k.between(0.14, 0.28) * (bump((0, -0.2), (0.15, 0.11)) + 0.5 * bump((0, 0), (0.1, 0.18)))
    lips = 0.07 * bump((0, -0.48), (0.28, 0.08)) + k.between(0.08, 0.25) * bump((0, -0.82), (0.45, 0.17))
    eyes = 0.04 * bump((0.3, 0.3), (0.4, 0.08)) - k.between(0.04, 0.12) * bump((0.38, 0.12), (0.22, 0.11))
    radius = (1 + nose + lips + eyes + 0.12 * bump((1.65, 0), (0.1, 0.18))) * k.random.normal(
        1, 0.004, turn.shape
    )
    ring = radius * np.maximum(np.cos(rise), 0) ** k.between(0.55, 0.9)
    wide = k.between(0.66, 0.85) * (1 + k.between(0.05, 0.25) * np.sin(rise))
    vertices = np.stack(
        [
            wide * ring * np.sin(turn),
            -k.between(0.8, 1) * ring * np.cos(turn),
            radius * np.sin(rise) * k.between(1.05, 1.3),
        ],
        -1,
    )
    quads = grid_quads(*turn.shape, wrap=False)
    if not whole:
        ragged = np.hypot(turn / reach, (rise - rise.mean()) / np.ptp(rise) * 2) + k.random.normal(
            0, 0.03, turn.shape
        )
        quads = quads[ragged.ravel()[quads[:, 0]] < k.between(1, 1.4)]
    k.parts.append((vertices.reshape(-1, 3), split_quads(quads)))


def hat(k: Kit) -> None:
    """With a brim, or a helmet that comes down further at the back."""
    h, brim, flat = (
        k.between(0.8, 1.5),
        k.pick(0, 0, k.between(1.12, 1.35), k.between(1.4, 2.1)),
        k.chance(0.4),
    )
    dome = [(np.cos(a), h * np.sin(a)) for a in np.linspace(0, np.pi / 2, 6)]
    crown = [(1, 0), (k.between(0.8, 1.05), h * k.between(0.8, 1.5)), (0, h)] if flat and brim > 1.4 else dome
    k.lathe([*[(brim, k.between(-0.12, 0.08))] * bool(brim), *crown], sides=24)
    x, y, z = k.parts[-1][0].T
    if brim:
        z += k.pick(0, k.between(0, 0.5)) * np.maximum(np.abs(x) - 1, 0) ** 2
    else:
        z -= (z < 0.01) * k.between(0.25, 0.9) * (y > -k.between(0.2, 0.7))
        y -= (z < 0.01) * (y < -0.7) * k.pick(0, k.between(0.2, 0.7))
    y *= k.between(1.08, 1.25)


def head(k: Kit) -> None:
    """A head alone, on its neck, or as a bust."""
    wide, deep, jut = k.between(0.68, 0.85), k.between(0.85, 1.02), k.between(0.12, 0.26)
    k.ball((0, 0.05, 0.3), (wide, deep, 0.85))
    k.ball((0, -0.25, -0.3), (wide * 0.82, deep * 0.66, 0.75))
    k.ball((0, -deep * 0.66, -0.85), (0.25, 0.22, 0.2))
    k.ball((0, -deep * 0.82, -0.55), (0.25, 0.12, 0.08))
    k.rod((0, 0.08 - deep - jut / 2, -0.28), (0, 0.12 - deep, 0.2), 0.15, tip=0.4)
    with k.both_sides():
        k.ball((wide, 0.08, -0.08), (0.07, 0.15, 0.27))
    if k.chance(0.75):
        low = -k.between(1.1, 1.6)
        k.rod((0, 0.25, low), (0, 0.12, -0.3), k.between(0.45, 0.65), tip=0.85, sides=12)
        if k.chance(0.45):
            with k.placed((0, 0.25, low + 0.2), scale=(k.between(1.2, 2), 0.85, k.between(0.5, 1.4))):
                k.lathe([(0, -1), (1, -1), (0.95, -0.5), (0.3, 0), (0, 0)])


def bird(k: Kit) -> None:
    flying, girth = k.chance(0.6), k.between(0.09, 0.2)
    with k.placed(x=0 if flying else -k.between(5, 45)):
        k.ball((0, 0, 0), (girth * 0.9, 0.36, girth))
        k.box(k.between(0.1, 0.3), (0.25, k.between(0.45, 0.7)), (0.01, 0.03))
    crown = np.array([0, -k.between(0.3, 0.5), k.between(0, 0.1) if flying else k.between(0.25, 0.6)])
    k.rod((0, -0.15, 0.03), crown, girth * 0.6, tip=0.5)
    k.ball(crown, 0.07)
    k.rod(crown, crown - (0, k.between(0.12, 0.25), 0.03), 0.035, tip=0.1)
    raised, droop, span, leg = (
        k.between(-5, 45),
        k.between(0, 35),
        k.between(0.3, 0.6),
        girth + k.between(0.1, 0.45),
    )
    with k.both_sides():
        if flying:
            with k.placed((0, -0.05, girth * 0.5), y=-raised):
                k.box((0, span), 0.34, 0.025)
                with k.placed((span, 0, 0), y=droop, z=k.between(0, 30)):
                    k.ball((span / 3, 0, 0), (span * 0.7, 0.17, 0.012))
        else:
            k.path([(0.06, 0.05, 0), (0.06, 0.08, -leg * 0.6), (0.06, 0.02, -leg), (0.07, -0.1, -leg)], 0.014)


def fish(k: Kit) -> None:
    """With an upright tail, or a whale's level one."""
    whale = k.chance(0.3)
    tall = k.between(0.07, 0.12) if whale else k.between(0.08, 0.25)
    with k.placed(x=-90, scale=(tall if whale else k.between(0.03, 0.08), tall, 1)):
        k.lathe([(0, -0.5), (0.6, -0.42), (1, k.between(-0.25, -0.05)), (0.85, 0.1), (0.25, 0.4), (0, 0.45)])
    with k.placed((0, k.between(-0.12, 0.05), tall * 0.8), x=-k.between(10, 35)):
        k.box(0.008, k.between(0.12, 0.4), (0, k.between(0.05, 0.18)), top=(0.5, k.between(0.2, 0.7)))
    if not whale:
        with k.placed((0, k.between(0.1, 0.25), -tall * 0.45), x=-35, y=180):
            k.box(0.008, 0.12, (0, k.between(0.04, 0.14)), top=(0.5, 0.3))
    for turn, length in ((90, 0.14), (-90, 0.14)) if whale else ((0, 0.2), (180, k.between(0.1, 0.2))):
        with k.placed((0, 0.4, 0), y=turn), k.placed(x=-35):
            k.box(0.012, 0.12, (0, length), top=(0.5, 0.2))
    with k.both_sides(), k.placed((0.03, -0.22, -tall * 0.45), x=-35, y=k.between(100, 140)):
        k.box(0.01, 0.09, (0, k.between(0.04, 0.2)), top=(0.5, 0.3))
