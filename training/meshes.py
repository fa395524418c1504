"""Read the models to train on."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import trimesh

from upright_addon import UprightError

Mesh = tuple[np.ndarray, np.ndarray]  # (n, 3) vertices and (m, 3) triangles; m is 0 for a point cloud

Y_UP_SUFFIXES = (".glb", ".gltf", ".obj")
SUFFIXES = (*Y_UP_SUFFIXES, ".ply", ".stl")


def read_mesh(path: str | Path) -> Mesh:
    """The file's surface with +Z up, taking OBJ and glTF as Y-up, as Blender's importers do."""
    suffix = Path(path).suffix.lower()
    try:
        mesh = trimesh.load_mesh(path, file_type=suffix[1:], process=False, skip_materials=True)
    except Exception as error:  # its readers fail in many ways
        raise UprightError(f"it cannot be read ({type(error).__name__}: {error})") from error
    if mesh.is_empty:
        raise UprightError("it has no faces")
    vertices = np.array(mesh.vertices)
    if suffix in Y_UP_SUFFIXES:
        vertices = vertices[:, [0, 2, 1]] * (1, -1, 1)
    return vertices, np.array(mesh.faces)


def joined(parts: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts[:-1])])
    triangles = [faces + start for (_, faces), start in zip(parts, starts, strict=True)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(triangles)
