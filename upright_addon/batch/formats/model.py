"""What every format provides, and the geometry helpers that several share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np

from ...errors import UprightError
from ..companions import Companions
from ..options import Options
from . import ASSUMED_UP, FORMAT_OF_SUFFIX, FRAME_OF_UP

MAX_NESTING = 500  # levels of a file's object hierarchy or structure

Moves = dict[int, np.ndarray]  # index of a part -> rigid (4, 4) matrix in the file's coordinates


@dataclass
class Part:
    """One asset of a file, in Blender's coordinates."""

    name: str
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3); none for a point cloud
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))


class Model(ABC):
    """A model file that has been read and can be written again with its parts moved."""

    # Where transforms are edited rather than vertices, the written file is read again as a check.
    reads_back = False

    def __init__(self, path: Path, options: Options, companions: Companions, scratch: Path) -> None:
        self.path = path
        self.options = options
        self.companions = companions
        self.scratch = scratch
        self.warnings = companions.warnings
        assumed = ASSUMED_UP.get(FORMAT_OF_SUFFIX[path.suffix.lower()])
        self.set_up((options.up or assumed) if assumed else "Z")
        self.parts = self.read()

    def set_up(self, axis: str) -> None:
        self.up = axis
        self.frame = np.array(FRAME_OF_UP[axis], float)  # the file's coordinates to Blender's
        self.unit = 1.0  # the file's unit in Blender's

    @abstractmethod
    def read(self) -> list[Part]: ...

    @abstractmethod
    def write(self, moves: Moves, target: Path) -> None: ...

    def in_file_coordinates(self, move: np.ndarray) -> np.ndarray:
        """A rigid (4, 4) matrix in Blender's coordinates as one in the file's."""
        converted = np.eye(4)
        converted[:3, :3] = self.frame.T @ move[:3, :3] @ self.frame
        converted[:3, 3] = self.frame.T @ move[:3, 3] / self.unit
        return converted + 0.0  # no negative zeros


def require_size(path: Path, options: Options) -> None:
    if path.stat().st_size > options.max_megabytes * 2**20:
        raise UprightError(
            f'"{path.name}" is larger than {options.max_megabytes:g} MB (--max-size raises that)'
        )


def moved(points: np.ndarray, move: np.ndarray) -> np.ndarray:
    return points @ move[:3, :3].T + move[:3, 3]


def triangulate(vertices: np.ndarray, sizes: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Triangles of the polygons with `sizes` corners each, cut as Blender cuts them."""
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise UprightError(f"a face uses a vertex that is not among the file's {len(vertices)}")
    corners = corners[np.repeat(sizes >= 3, sizes)].astype(np.int32)
    sizes = sizes[sizes >= 3]
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    if not np.isfinite(vertices).all():
        raise UprightError("some coordinates are not finite numbers")
    mesh = bpy.data.meshes.new("polygons")
    try:
        mesh.vertices.add(len(vertices))
        mesh.vertices.foreach_set("co", (vertices - vertices[corners[0]]).astype(np.float32).ravel())
        mesh.loops.add(len(corners))
        mesh.loops.foreach_set("vertex_index", corners)
        mesh.polygons.add(len(sizes))
        mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
        triangles = np.empty(3 * len(mesh.loop_triangles), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles)
    finally:
        bpy.data.meshes.remove(mesh)
    return triangles.reshape(-1, 3)
