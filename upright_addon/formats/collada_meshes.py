"""The meshes and skins of a COLLADA file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from urllib.parse import unquote

import numpy as np

from ..core.geometry import Mesh
from ..core.polygons import triangulate
from ..errors import UprightError
from .arrays import skinned, strip_triangles
from .xml_tree import Element

_ARRAYS = ("float_array", "Name_array", "IDREF_array", "SIDREF_array")
# Whole words, so many at a time: as strings, all of a large mesh's would take ten times the file's size.
_PIECE = re.compile(r".{0,100000}\S*", re.DOTALL)


class Library:
    """The elements of a file by their identifiers."""

    def __init__(self, root: Element) -> None:
        self._by_id: dict[tuple[str, str], Element] = {}
        for element in root.walk():  # exporters reuse an identifier for elements of different kinds
            self._by_id.setdefault((element.tag, element.attributes.get("id", "")), element)
        self.mesh = cache(self._read_mesh)

    def find(self, url: str, *tags: str) -> Element:
        file, _, name = url.rpartition("#")
        if file:
            raise UprightError(f'is built from another file, "{file}", which is not supported')
        keys = ((tag, spelling) for tag in tags for spelling in (name, unquote(name)))
        if found := next(filter(None, map(self._by_id.get, keys)), None):
            return found
        raise UprightError(f'uses the {tags[0]} "{name}", which it does not have')

    def geometry_of(self, controller: Element) -> Element:
        """The mesh below a skin, a morph or both. Morphs count as at rest."""
        for _ in range(3):
            if controller.tag == "geometry":
                return controller
            source = controller.first("skin", "morph").attributes["source"]
            controller = self.find(source, "geometry", "controller")
        raise UprightError("its controllers lead to no geometry")

    def posed(self, skin: Element, mesh: Mesh, world_of_joint: Callable[[str], np.ndarray]) -> Mesh:
        joints, influences = skin.first("joints"), skin.first("vertex_weights")
        shape = numbers_of(skin.first("bind_shape_matrix"))
        shape = shape.reshape(4, 4) if len(shape) else np.eye(4)
        bind = numbers_of(self._array(joints, "INV_BIND_MATRIX")).reshape(-1, 4, 4)
        worlds = np.array(list(map(world_of_joint, self._array(joints, "JOINT").text.split())))
        matrices = np.vstack([worlds @ bind, [np.eye(4)]]) @ shape  # the joint -1 is the bind shape
        indices = numbers_of(influences.first("v"), int)
        joint, weight = (_column(influences, indices, semantic) for semantic in ("JOINT", "WEIGHT"))
        counts = numbers_of(influences.first("vcount"), int)
        if counts.sum() != len(joint) or len(counts) != len(mesh.vertices):
            raise UprightError("the weights of a skin do not fit its mesh")
        rows, weights = (
            np.repeat(np.arange(len(counts)), counts),
            numbers_of(self._array(influences, "WEIGHT")),
        )
        return Mesh(skinned(mesh.vertices, rows, joint, weights[weight], matrices), mesh.triangles)

    def _source(self, user: Element, semantic: str) -> Element:
        return self.find(_input(user, semantic).attributes["source"], "source")

    def _array(self, user: Element, semantic: str) -> Element:
        return self._source(user, semantic).first(*_ARRAYS)

    def _read_mesh(self, geometry: Element) -> Mesh | None:
        mesh = geometry.first("mesh")
        if not mesh.all("vertices"):  # a spline, or a solid of CAD
            return None
        source = self._source(mesh.first("vertices"), "POSITION")
        accessor = source.first("technique_common").first("accessor").attributes
        numbers = numbers_of(source.first("float_array"))[int(accessor.get("offset", 0)) :]
        vertices = numbers.reshape(-1, max(int(accessor.get("stride", 3)), 3))[:, :3]
        faces = [
            triangulate(vertices, *polygons) for element in mesh.children for polygons in _polygons(element)
        ]
        if not any(map(len, faces)) and mesh.all("lines", "linestrips"):
            return None
        return Mesh(vertices, np.vstack([np.empty((0, 3), int), *faces]))


def numbers_of(element: Element, kind: type = float) -> np.ndarray:
    try:
        return np.concatenate([np.array(piece[0].split(), kind) for piece in _PIECE.finditer(element.text)])
    except ValueError as error:
        hint = " (numbers need a decimal point, not a comma)" * ("," in str(error))
        raise UprightError(
            f"its <{element.tag}> should hold numbers{hint}, not{str(error).partition(':')[2][:40]}"
        ) from None


def _input(user: Element, semantic: str) -> Element:
    for element in user.all("input"):
        if element.attributes["semantic"] == semantic:
            return element
    raise UprightError(f"its <{user.tag}> has no {semantic} input")


def _column(user: Element, indices: np.ndarray, semantic: str) -> np.ndarray:
    """The indices of all inputs take turns in one list."""
    stride = 1 + max(int(element.attributes.get("offset", 0)) for element in user.all("input"))
    return indices[int(_input(user, semantic).attributes.get("offset", 0)) :: stride]


def _polygons(element: Element) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Their sizes and corners. A polygon's holes are left out."""
    if element.tag not in ("triangles", "polylist", "polygons", "trifans", "tristrips"):
        return
    lists = [*element.all("p"), *(holed.first("p") for holed in element.all("ph"))]
    rings = [_column(element, numbers_of(indices, int), "VERTEX") for indices in lists]
    if not rings:
        return
    if element.tag == "tristrips":
        rings = [strip_triangles(ring).ravel() for ring in rings]
    corners = np.concatenate(rings)
    if element.tag in ("polygons", "trifans"):
        sizes = np.array(list(map(len, rings)))
    else:
        sizes = (
            numbers_of(element.first("vcount"), int)
            if element.tag == "polylist"
            else np.full(len(corners) // 3, 3)
        )
    if sizes.sum() != len(corners) or (sizes < 0).any():
        raise UprightError(f"the indices of a <{element.tag}> do not make whole faces")
    yield sizes, corners
