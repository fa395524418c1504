"""Write the tumbled models in `examples/`, from the project's own shape generator."""

from __future__ import annotations

from pathlib import Path

import trimesh
from scipy.spatial.transform import Rotation

from training.shapes import generate

# File, and its turn in degrees about X, Y and Z. OBJ and glTF are Y-up, so there no turn is a quarter turn.
EXAMPLES = {
    "chair.obj": (0, 0, 0),
    "desk.stl": (180, 0, 0),
    "lamp.glb": (40, 25, 110),
    "mug.ply": (115, -30, 20),
    "toilet.glb": (0, 0, 0),
}
SEED = 1_000_003  # far from those that training uses


def main() -> None:
    for name, angles in EXAMPLES.items():
        vertices, triangles = generate(Path(name).stem, SEED)
        if name == "mug.ply":
            vertices = vertices / 20
        mesh = trimesh.Trimesh(Rotation.from_euler("xyz", angles, degrees=True).apply(vertices), triangles)
        mesh.update_faces(mesh.nondegenerate_faces())
        mesh.fix_normals(multibody=True)
        options = {"header": None} if name.endswith(".obj") else {}
        mesh.export(Path(__file__).parent.parent / "examples" / name, **options)


if __name__ == "__main__":
    main()
