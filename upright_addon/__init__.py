"""Auto Upright: stand 3D models upright from their geometry alone.

Nothing heavy is imported here, so enabling the add-on costs next to nothing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .errors import ModelFileError, UprightError

if TYPE_CHECKING:
    from os import PathLike

    from numpy.typing import ArrayLike

    from .core.result import Upright

__all__ = ["ModelFileError", "UprightError", "find_upright", "register", "unregister"]


def find_upright(
    vertices: ArrayLike,
    triangles: ArrayLike | None = None,
    *,
    method: str = "best",
    model: str | PathLike[str] | None = None,
    backend: str = "auto",
) -> Upright:
    """Find which way is up for (n, 3) `vertices` and (m, 3) `triangles`, or for points alone.

    `method` is "best" or "paper", `model` a file written by the training command, and `backend`
    "auto", "gpu" or "rays". Raises `UprightError` if the geometry cannot be oriented.
    """
    import bpy  # noqa: F401  (bmesh, gpu and mathutils exist only once it is loaded)

    from .analysis import analyse

    return analyse(vertices, triangles, method, model, backend)


def register() -> None:
    """Add the operators, the panel and the menu entries to Blender."""
    from .ui import register as register_ui

    register_ui()


def unregister() -> None:
    """Take out all that `register` added."""
    from .ui import unregister as unregister_ui

    unregister_ui()
