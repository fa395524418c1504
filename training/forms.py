"""Seeded changes to an upright mesh: other proportions and undersides, and what scanners do to a shape."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import trimesh
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from upright_addon.core.groups import component_labels
from upright_addon.core.vectors import centroids, extent, lengths, sum_by, unit

from . import captures
from .meshes import NO_TRIANGLES, Mesh, joined, size_of, surface_points
from .sensors import Scene, panoramas
from .shapes.kit import Kit, grid_quads, split_quads
from .surroundings import room_around, sized


def stretched(mesh: Mesh, random: Generator) -> Mesh:
    """Other proportions: each axis is scaled, and the upper part grows or shrinks against the lower."""
    vertices, triangles = mesh
    low, high = extent(vertices)
    places = (vertices - low) / np.maximum(high - low, 1e-9)
    scales = np.exp(random.normal(0, 0.17, 3))
    scales[1] = scales[0] if random.random() < 0.3 else scales[1]  # round things often stay round
    knee = random.uniform(0.3, 0.7)
    places[:, 2] = np.interp(places[:, 2], (0, knee, 1), (0, knee + random.uniform(-0.1, 0.1), 1))
    return places * (high - low) * scales, triangles


def opened(mesh: Mesh, random: Generator) -> Mesh:
    """Without the faces that lie on the floor, as games and scans often have it."""
    vertices, triangles = mesh
    heights = vertices[:, 2] - vertices[:, 2].min()
    on_floor = heights[triangles].max(axis=1) < heights.max() * random.uniform(0.005, 0.03)
    return vertices, triangles if on_floor.all() else triangles[~on_floor]


def closed(mesh: Mesh, _random: Generator) -> Mesh:
    """With a lid on each hole at floor level, so that an open underside is not all there is to go by."""
    vertices, triangles = mesh
    edges, uses = np.unique(
        np.sort(trimesh.geometry.faces_to_edges(triangles)) @ (len(vertices), 1), return_counts=True
    )
    rims = np.stack(np.divmod(edges[uses == 1], len(vertices)), axis=1)
    heights = vertices[:, 2] - vertices[:, 2].min()
    rims = rims[heights[rims].max(axis=1, initial=0) < 0.06 * heights.max()]
    hole = component_labels(len(vertices), *rims.T)
    lids = [triangles]
    for first in np.unique(hole[rims]):
        corners = np.flatnonzero(hole == first)
        try:
            corners = corners[ConvexHull(vertices[corners, :2]).vertices]
        except QhullError:  # the rim is a straight line
            continue
        lids.append(np.column_stack([np.full(len(corners) - 2, corners[0]), corners[1:-1], corners[2:]]))
    return vertices, np.concatenate(lids)


def cloud(mesh: Mesh, random: Generator, count: int, noise: float) -> Mesh:
    points = random.permutation(surface_points(mesh, count, random))
    return points + random.normal(0, noise * size_of(mesh), points.shape), NO_TRIANGLES


def remeshed(mesh: Mesh, random: Generator, cells: int) -> Mesh:
    """A lumpy skin with rounded edges: surface nets over a blurred grid that lies at a random angle."""
    turn = Rotation.random(random_state=random).as_matrix()
    points = surface_points(mesh, 12 * cells**2, random) @ turn.T
    cell = size_of(mesh) / cells
    start = extent(points)[0] - 3 * cell
    steps = ((points - start) / cell).astype(int)
    filled = np.zeros(extent(steps)[1] + 4, bool)
    filled[tuple(steps.T)] = True
    spaces = ndimage.label(~filled)[0]
    field = ndimage.gaussian_filter((spaces != spaces[0, 0, 0]).astype(np.float32), 0.7, truncate=2.5) - 0.33

    strides = np.array([field.shape[1] * field.shape[2], field.shape[2], 1])
    values, quads, crossings = field.ravel(), [], []
    for axis, (step, first, second) in enumerate(np.roll(strides, -shift) for shift in range(3)):
        at = np.flatnonzero((values[:-step] > 0) != (values[step:] > 0))
        places = np.stack(np.unravel_index(at, field.shape), axis=1) + 0.5
        places[:, axis] += values[at] / (values[at] - values[at + step])
        around = at[:, None] - (0, first, first + second, second)
        quads.append(np.where(values[at, None] > 0, around, around[:, ::-1]))
        crossings.append(places)
    corners = np.unique(np.concatenate(quads).ravel(), return_inverse=True)[1]
    vertices = (
        sum_by(corners, np.repeat(np.concatenate(crossings), 4, axis=0)) / np.bincount(corners)[:, None]
    )
    return (vertices * cell + start) @ turn, split_quads(corners.reshape(-1, 4))


def damaged(mesh: Mesh, random: Generator, noise: float) -> Mesh:
    """With noise, slow waves, a few holes, and half of the faces wound the wrong way."""
    vertices, triangles = mesh
    size, middles = size_of(mesh), centroids(*mesh)
    for hole in middles[random.integers(len(middles), size=random.integers(5))]:
        outside = lengths(middles - hole) > size * random.uniform(0.02, 0.07)
        if outside.mean() > 0.9:
            triangles, middles = triangles[outside], middles[outside]
    waves = np.sin(vertices @ random.normal(0, 12 / size, (3, 3)) + random.uniform(0, 7, 3))
    vertices = vertices + size * noise * (waves + random.normal(size=vertices.shape))
    return vertices, np.where(random.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])


def on_ground(mesh: Mesh, random: Generator, widest: float) -> Mesh:
    """On a ragged patch of floor, with the underside that no scanner saw left open."""
    vertices, triangles = opened(mesh, random)
    low, high = extent(vertices)
    floor = low[2] + 0.02 * (high - low)[2]
    angles = np.arange(72) * 2 * np.pi / 72
    around = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    ragged = np.ones(72) + sum(
        random.uniform(0, 0.2 / n) * np.sin(n * angles + random.uniform(0, 7)) for n in (1, 2, 3, 7)
    )
    if random.random() < 0.3:
        ragged = ragged / np.abs(around).max(axis=1)
    half = np.maximum((high - low)[:2], 0.4 * size_of(mesh)) / 2
    rings = np.linspace(0, random.uniform(1.3, widest), 20)[:, None, None] * around * ragged[:, None] * half
    points = np.column_stack([rings.reshape(-1, 2) + (low + high)[:2] / 2, np.full(20 * 72, floor)])
    points[:, 2] += random.normal(0, random.uniform(0, 0.002) * size_of(mesh), len(points))
    patch = split_quads(grid_quads(20, 72, wrap=True))
    # The floor is missing too where the object stands on it.
    touching = surface_points(mesh, 3000, random)
    touching = touching[touching[:, 2] < floor + 0.03 * size_of(mesh), :2]
    if len(touching) > 300 and random.random() < 0.7:
        sides = ConvexHull(touching, qhull_options="QJ").equations
        patch = patch[
            (centroids(points, patch)[:, :2] @ sides[:, :2].T + sides[:, 2]).max(axis=1)
            > -0.02 * size_of(mesh)
        ]
    return joined([(vertices, triangles), (points, patch)])


def with_specks(mesh: Mesh, random: Generator, count: int, farthest: float) -> Mesh:
    """With tiny tetrahedra, or for a cloud points, from just beside the shape to `farthest` sizes away."""
    low, high = extent(mesh[0])
    distances = np.exp(random.uniform(np.log(0.55), np.log(farthest), (count, 1))) * size_of(mesh)
    parts, faces = (
        [mesh],
        np.array([[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]) if len(mesh[1]) else NO_TRIANGLES,
    )
    for place in (low + high) / 2 + unit(random.normal(size=(count, 3))) * distances:
        parts.append((place + random.normal(0, 0.005 * size_of(mesh), (4, 3)), faces))
    return joined(parts)


def _varied(mesh: Mesh, random: Generator) -> Mesh:
    underside = random.random()
    if underside < 0.8:
        mesh = (opened if underside < 0.12 else closed)(mesh, random)
    return stretched(mesh, random)


def _scanned(mesh: Mesh, random: Generator) -> Mesh:
    mesh = _varied(mesh, random)
    if random.random() < 0.8:
        mesh = remeshed(mesh, random, int(random.integers(32, 58)))
    return damaged(opened(mesh, random) if random.random() < 0.15 else mesh, random, random.uniform(0, 0.006))


def _grounded(mesh: Mesh, random: Generator) -> Mesh:
    style = random.random()
    mesh = on_ground(_scanned(mesh, random) if style < 0.3 else stretched(mesh, random), random, 3.5)
    if style < 0.55:
        return mesh
    points = cloud(mesh, random, random.choice((2048, 12_000, 12_000)), random.uniform(0, 0.004))[0]
    return captures.with_halo(points, random, random.choice((0, 0.01, 0.03))), NO_TRIANGLES


def _on_a_slab(mesh: Mesh, random: Generator) -> Mesh:
    """On a thin board, a rug or a round base, as dioramas and prints have."""
    vertices, triangles = sized(stretched(mesh, random), 1)
    k, thick = Kit(random), np.exp(random.uniform(np.log(0.004), np.log(0.08)))
    half = np.maximum(vertices.max(axis=0)[:2], 0.25) * random.uniform(1.1, 3)
    half[:] = half.max() if random.random() < 0.6 else half
    with k.placed((*random.normal(0, 0.08, 2) * half * k.chance(0.4), 0), scale=(*half, thick)):
        k.lathe([(0, -1), (1, -1), (1, 0), (0, 0)], sides=k.pick(4, 4, 4, 32))
    return joined([(vertices, triangles), k.mesh()])


def _test_room(mesh: Mesh, random: Generator) -> Mesh:
    return panoramas(Scene(room_around(mesh, random, 0)[0]), random, 3, 96, 0.01)


def _test_strays(mesh: Mesh, random: Generator) -> Mesh:
    """A cloud on its ground, with 1 to 2% strays all round."""
    points = cloud(on_ground(mesh, random, 2.5), random, 30_000, 0.003)[0]
    strays = random.normal(
        points.mean(axis=0), size_of((points, NO_TRIANGLES)) * 0.6, (random.integers(300, 600), 3)
    )
    return np.concatenate([points, strays]), NO_TRIANGLES


def _test_slab(mesh: Mesh, random: Generator) -> Mesh:
    k, side = Kit(random), random.uniform(1.5, 2.5)
    k.box(side, side, (-0.02, 0))
    return joined([sized(mesh, 1), k.mesh()])


def _sampled(mesh: Mesh, random: Generator) -> Mesh:
    return cloud(
        mesh,
        random,
        random.choice((700, 1024, 1024, 1024, 1500, 2048, 12_000)),
        random.choice((0, 0, 0.002, 0.005)),
    )


_CAPTURES = {
    "room scan": captures.room_scan,
    "hand held": captures.hand_held,
    "depth frame": captures.depth_frame,
    "street": captures.street_sweep,
    "aerial": captures.aerial_tile,
    "reconstruction": captures.reconstruction,
    "captured scene": captures.captured_scene,
}
# In these the model is only a part of what is seen, so its front is not that of the whole.
IN_A_SETTING = {*_CAPTURES, "test room", "test room cloud"}
WITH_A_FLOOR = {*IN_A_SETTING, "grounded", "on a slab", "partial", "test ground", "test strays", "test slab"}
# Forms for testing have settings of their own, so that a model cannot have been fitted to them.
FORMS: dict[str, Callable[[Mesh, Generator], Mesh]] = {
    "clean": lambda mesh, _: mesh,
    "varied": _varied,
    "scanned": _scanned,
    "grounded": _grounded,
    "on a slab": _on_a_slab,
    "partial": captures.partial_scan,
    **_CAPTURES,
    "sampled": lambda mesh, random: _sampled(_varied(mesh, random), random),
    "test specks": lambda mesh, random: with_specks(mesh, random, 12, random.choice((1.5, 100))),
    "test lumpy": lambda mesh, random: damaged(remeshed(mesh, random, 64), random, 0.005),
    "test ground": lambda mesh, random: on_ground(
        damaged(remeshed(mesh, random, 64), random, 0.001), random, 2.5
    ),
    "test strays": _test_strays,
    "test slab": _test_slab,
    "test room": _test_room,
    "test room cloud": lambda mesh, random: cloud(_test_room(mesh, random), random, 100_000, 0.001),
    "test cloud": lambda mesh, random: cloud(mesh, random, 30_000, 0.003),
}
