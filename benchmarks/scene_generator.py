"""Seeded rooms, streets, piles and loose parts, built in Blender from the corpus's validation models."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import trimesh
from mathutils import Matrix

from upright_addon.core.groups import component_labels

MOST_TRIANGLES = 12_000  # so that 200 scenes take minutes
MOST_PARTS = 300
# Of downloaded files, 64% have their origin at their base. The others get it at their centre or beside them.
ORIGINS = {"base": 0.64, "centre": 0.26, "elsewhere": 0.10}
APPLIED = 0.2  # of fallen things have their rotation applied, so that their own axes mislead
Y_UP = 0.25  # of all things have Y up in their data and a rotation that makes up for it, as from OBJ and FBX
IMPORTED = 0.3  # of all things are meshes under an empty
# Names in the corpus, and the range of the longest side in metres.
SORTS = {
    "furniture": (
        r"modelnet10/(?!monitor)|psb/.*(chair|bed|shelves|rectangular|round|couch|bench)",
        0.8,
        1.9,
    ),
    "prop": (
        r"modelnet10/monitor|psb/.*(vase|bottle|lamp|plant|chess|tv|monitor|glass|mug)|threedscans",
        0.3,
        0.7,
    ),
    "other": (r"aws-|blueprint3d|cob-objects|poly-haven", 0.6, 1.5),
    "vehicle": (r"psb/.*(sedan|jeep|truck|car|bicycle|motorcycle)", 2.0, 4.5),
    "street": (r"psb/.*(street|mailbox|bench|barren|conical|palm|bush|human|dog|horse)", 1.0, 3.0),
    "building": (r"psb/.*(home|skyscraper|barn|church|lighthouse)", 7.0, 10.0),
}
context: Any = bpy.context


@dataclass(frozen=True)
class Model:
    path: Path
    reversible: bool


@dataclass
class Thing:
    """`role` is "upright", "fallen", "mounted" or "shell"."""

    role: str
    name: str
    meshes: list[Any]
    up: np.ndarray = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))  # in its first mesh's own space
    reversible: bool = False
    floor: float | None = None  # the height at which it lies, if it lies on something


class Stock:
    """The validation models, by sort."""

    def __init__(self, corpus: Path) -> None:
        with (corpus / "index.csv").open(newline="", encoding="utf-8") as file:
            rows = [
                r
                for r in csv.DictReader(file)
                if r["split"] != "train" and int(r["triangles"]) <= MOST_TRIANGLES
            ]

        def models(pattern: str, *kinds: str) -> list[Model]:
            found = (r for r in rows if r["kind"] in kinds and re.match(pattern, r["file"]))
            return [Model(corpus / r["file"], r["reversible"] == "1") for r in found]

        self.sorts = {sort: models(pattern, "standing", "other") for sort, (pattern, _, _) in SORTS.items()}
        self.sorts["ceiling"] = models(r".*(light|lamp|chandelier)", "mounted")
        self.sorts["wall"] = models(r"(?!.*(light|lamp|chandelier))", "mounted")


@cache
def _arrays(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """With its longest side 1, and its base's centre on the origin."""
    mesh: Any = trimesh.load_mesh(path, process=False)
    low, high = mesh.bounds
    vertices = (mesh.vertices - np.append((low + high)[:2] / 2, low[2])) / (high - low).max()
    return vertices.astype(np.float32), mesh.faces.astype(np.int32)


def _object(name: str, vertices: np.ndarray | None = None, faces: np.ndarray | None = None) -> Any:
    mesh: Any = None
    if vertices is not None and faces is not None:
        mesh = bpy.data.meshes.new(name)
        mesh.vertices.add(len(vertices))
        mesh.attributes["position"].data.foreach_set("vector", vertices.astype(np.float32).ravel())
        mesh.loops.add(faces.size)
        mesh.attributes[".corner_vert"].data.foreach_set("value", faces.astype(np.int32).ravel())
        mesh.polygons.add(len(faces))
        mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
        mesh.update(calc_edges=True)
    obj = bpy.data.objects.new(name, mesh)
    context.scene.collection.objects.link(obj)
    return obj


def _turn(angle: float, axis: Any) -> np.ndarray:
    return np.array(Matrix.Rotation(angle, 3, axis))


class Builder:
    """One scene. Its `things` say what is right for each."""

    def __init__(self, stock: Stock, seed: int) -> None:
        self.stock, self.random = stock, np.random.default_rng(seed)
        self.things: list[Thing] = []
        self._taken: list[tuple[np.ndarray, np.ndarray]] = []
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])

    def room(self) -> None:
        random = self.random
        width, depth, floor = random.uniform(6, 10), random.uniform(5, 8), random.choice([0, 0, 3, -1.3])
        top, area = floor + 2.7, np.array([[0, 0], [width, depth]])
        self._slab((0, 0, floor - random.choice([0, 0.2])), (width, depth, floor))
        walls = [
            ((0, depth), (width, depth + 0.2)),
            ((-0.2, 0), (0, depth)),
            ((width, 0), (width + 0.2, depth)),
        ]
        for low, high in walls[: random.integers(2, 4)]:
            self._slab((*low, floor), (*high, top))
        if random.random() < 0.6:
            self._slab((0, 0, top), (width, depth, top + 0.2))
            for _ in range(random.integers(1, 4)):
                self._mount("ceiling", random.uniform((1, 1, top), (width - 1, depth - 1, top)), axis=2)
        for x in random.choice(np.arange(1, width - 1, 1.2), random.integers(1, 4), replace=False):
            self._mount("wall", np.array([x, depth, floor + 2.2]), axis=1)
        for _ in range(random.integers(8, 15)):
            self._put(
                random.choice(["furniture", "furniture", "other", "prop"]),
                "upright",
                area,
                floor,
                random.random() < 0.4,
            )
        for _ in range(random.integers(1, 6)):
            self._put(
                random.choice(["furniture", "other", "prop"]), "fallen", area, floor, random.random() < 0.2
            )
        if random.random() < 0.25:
            roots = [obj for obj in context.scene.objects if not obj.parent]
            parent = _object("Room")
            for obj in roots:
                obj.parent = parent

    def street(self) -> None:
        random, ground = self.random, self.random.choice([0, 0, 12.0])
        self._slab((0, -5, ground - random.choice([0, 0.5])), (50, 22, ground))
        self._slab((0, 5, ground), (50, 9, ground + 0.15))
        road, pavement = np.array([[0, -5], [50, 5]]), np.array([[0, 5], [50, 9]])
        for _ in range(random.integers(2, 5)):
            self._put("building", "upright", np.array([[0, 9], [50, 22]]), ground)
        for _ in range(random.integers(3, 7)):
            self._put("vehicle", "upright", road, ground)
        for _ in range(random.integers(5, 10)):
            self._put("street", "upright", pavement, ground + 0.15)
        for _ in range(random.integers(1, 5)):
            on_road = random.random() < 0.5
            sort = random.choice(["vehicle" if on_road else "street", "street", "furniture"])
            self._put(sort, "fallen", road if on_road else pavement, ground + (0 if on_road else 0.15))

    def pile(self) -> None:
        """Files imported one after another onto the origin, each on the wrong axis or not."""
        random, wrong_axis = self.random, _turn(np.pi / 2, "X")
        imported, share = random.choice([0.0, 1.0]), random.choice([0.3, 1.0])
        for _ in range(random.integers(2, 9)):
            sort, is_wrong = random.choice(["furniture", "other", "prop"]), random.random() < share
            model, scale = self._draw(sort)
            rotation = wrong_axis if is_wrong else np.identity(3)
            self._add(model, "fallen" if is_wrong else "upright", scale * rotation, None, imported)

    def loose_parts(self) -> None:
        """A few models after Separate by Loose Parts, some with the parts renamed."""
        random = self.random
        while len(self.things) < 4:
            model, scale = self._draw(random.choice(list(SORTS)))
            vertices, faces = _arrays(model.path)
            labels = component_labels(len(vertices), faces[:, :2].ravel(), faces[:, 1:].ravel())[faces[:, 0]]
            if not 1 < len(np.unique(labels)) <= MOST_PARTS:
                continue
            is_fallen, is_renamed = random.random() < 0.6, random.random() < 0.5
            matrix = np.identity(4)
            matrix[:3, :3] = self._fall(vertices) if is_fallen else _turn(random.uniform(0, 7), "Z")
            matrix[0, 3], parts = 40 * len(self.things), []
            for number, label in enumerate(np.unique(labels)):
                used, own = np.unique(faces[labels == label], return_inverse=True)
                name = f"{model.path.stem} part {number}" if is_renamed else model.path.stem
                parts.append(_object(name, scale * vertices[used], own.reshape(-1, 3)))
                parts[-1].matrix_world = Matrix(matrix.tolist())
            self.things.append(
                Thing(
                    "fallen" if is_fallen else "upright", model.path.stem, parts, reversible=model.reversible
                )
            )

    def _draw(self, sort: str) -> tuple[Model, float]:
        models = self.stock.sorts[sort]
        return models[self.random.integers(len(models))], self.random.uniform(
            *SORTS.get(sort, ("", 0.4, 0.9))[1:]
        )

    def _slab(self, low: tuple[float, ...], high: tuple[float, ...]) -> None:
        sides, box = np.subtract(high, low), trimesh.creation.box()
        faces = box.faces if sides[2] else box.faces[box.face_normals[:, 2] > 0.5]
        obj = _object("Slab", box.vertices * sides, faces)
        obj.location = np.add(low, high) / 2
        self.things.append(Thing("shell", obj.name, [obj]))

    def _fall(self, vertices: np.ndarray) -> np.ndarray:
        """A rotation that lays it on a side, its top, or any face of its hull, at any heading."""
        random = self.random
        way = random.choice(["side", "top", "hull"], p=[0.6, 0.1, 0.3])
        tip = _turn(np.pi if way == "top" else np.pi / 2, "X") @ _turn(random.integers(4) * np.pi / 2, "Z")
        if way == "hull":
            hull = trimesh.convex.convex_hull(vertices)
            weights = hull.area_faces * (hull.face_normals[:, 2] > -0.5)
            down = hull.face_normals[random.choice(len(weights), p=weights / weights.sum())]
            tip = trimesh.geometry.align_vectors(down, (0, 0, -1))[:3, :3]
        return _turn(random.uniform(0, 2 * np.pi), "Z") @ tip

    def _put(self, sort: str, role: str, area: np.ndarray, floor: float, at_the_back: bool = False) -> None:
        """On a free spot of the floor, or against the wall behind it. Left out if there is none."""
        random, (model, scale) = self.random, self._draw(sort)
        vertices = _arrays(model.path)[0]
        heading = (
            random.uniform(0, 2 * np.pi)
            if random.random() < 0.5 and not at_the_back
            else random.integers(4) * np.pi / 2
        )
        turn = scale * (self._fall(vertices) if role == "fallen" else _turn(heading, "Z"))
        low, high = (vertices @ turn.T).min(axis=0), (vertices @ turn.T).max(axis=0)
        for _ in range(30 if ((high - low)[:2] < area[1] - area[0]).all() else 0):
            spot = np.append(random.uniform(area[0] - low[:2], area[1] - high[:2]), floor - low[2])
            spot[1] = area[1, 1] - high[1] if at_the_back else spot[1]
            if not any(
                (spot + low < last).all() and (spot + high > first).all() for first, last in self._taken
            ):
                self._taken.append((spot + low, spot + high))
                self._add(model, role, turn, spot, IMPORTED).floor = floor
                return

    def _mount(self, sort: str, point: np.ndarray, axis: int) -> None:
        model, scale = self._draw(sort)
        vertices = scale * _arrays(model.path)[0]
        turn = _turn(
            np.pi / 2 * (np.ptp(vertices[:, 0]) < np.ptp(vertices[:, 1])), "Z"
        )  # its flat side to the wall
        low, high = (vertices @ turn.T).min(axis=0), (vertices @ turn.T).max(axis=0)
        spot = point - (low + high) / 2
        spot[axis] = point[axis] - high[axis]
        self._taken.append((spot + low, spot + high))
        self._add(model, "mounted", scale * turn, spot, IMPORTED)

    def _add(
        self, model: Model, role: str, turn: np.ndarray, spot: np.ndarray | None, imported: float
    ) -> Thing:
        """`spot` is for its base's centre. With none, its origin is on the world's."""
        random, (vertices, faces) = self.random, _arrays(model.path)
        # A model has one origin in all scenes, as a file has, so that it needs one analysis.
        own = np.random.default_rng(len(vertices))
        where, height = own.choice(list(ORIGINS), p=list(ORIGINS.values())), vertices[:, 2].max()
        origin = {
            "base": np.zeros(3),
            "centre": np.array([0, 0, height / 2]),
            "elsewhere": own.uniform(-0.5, 0.5, 3),
        }[where]
        is_y_up = own.random() < Y_UP
        matrix, vertices, up = np.identity(4), vertices - origin, np.array([0.0, 0.0, 1.0])
        matrix[:3, :3], matrix[:3, 3] = turn, 0 if spot is None else spot + turn @ origin
        if role == "fallen" and random.random() < APPLIED:
            matrix[:3, :3], vertices, up = np.identity(3), vertices @ turn.T, turn[:, 2]
        elif is_y_up:
            to_z = np.rint(_turn(np.pi / 2, "X"))
            matrix[:3, :3], vertices, up = turn @ to_z, vertices @ to_z, up @ to_z
        root = mesh = _object(model.path.stem, vertices, faces)
        if random.random() < imported:
            root = mesh.parent = _object("Sketchfab_model")
        root.matrix_world = Matrix(matrix.tolist())
        self.things.append(Thing(role, model.path.stem, [mesh], up, model.reversible))
        return self.things[-1]
