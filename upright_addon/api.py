"""The Python API: `find_upright` for one shape, and `plan_upright` for many."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .analysis import analyse
from .blas import one_blas_thread
from .core.body import Body, without_strays
from .core.decide import decide
from .core.options import FRONTS, UP_AXES, Options
from .core.placement import planned_motion
from .core.plan import Finding, Plan
from .core.result import Upright
from .errors import UprightError
from .formats import FRAME_OF_UP
from .measure.checks import checked

_PLAN_OPTIONS = {"method", "model", "placement", "square_heading", "turn_unsure", "check_only", "up"}
_PLAN_OPTIONS |= {"face_front", "front", "prepare", "size", "size_of"}


@one_blas_thread()
def find_upright(
    vertices: Any,
    triangles: Any = None,
    *,
    method: str = "best",
    model: str | os.PathLike[str] | None = None,
    backend: str = "auto",
) -> Upright:
    """Find which way is up for one shape, in its own coordinates, from its geometry alone.

    The shape is (n, 3) `vertices` with `triangles` or polygons, or points alone. In their place, the first
    argument may be a model file's path or an object with `.vertices` and `.faces`, such as trimesh's.
    `method` is "best" or "paper", `model` a file written by the training command, and `backend`
    "auto", "gpu" or "rays". Raises `UprightError` if the shape cannot be read or oriented.
    """
    if triangles is not None:
        return analyse(vertices, triangles, method, model, backend)
    body, frame = _read(vertices, Options())
    result = analyse(body.vertices, body.triangles, method, model, backend)
    return result.turned(frame.T / _scale_of(frame))


@one_blas_thread()
def plan_upright(meshes: Iterable[Any], **options: Any) -> list[Plan]:
    """What the button would do to each mesh, with the evidence of all pooled. Nothing is changed.

    A mesh is a path, an object with `.vertices` and `.faces`, a pair of them, or an array of points. The
    options are the operator's `method`, `placement`, `square_heading`, `turn_unsure` and `check_only`, and
    `model` and `up`, the axis that is to be up: by default Z, or for a file that of its format.
    `face_front` turns each front to `front`, an axis of the mesh's own; by default that which is -Y once
    Z is up. `prepare` does so too, puts the centre of each base on the origin, and with `size` scales the
    mesh to that "height" or "largest" size, as `size_of` says.
    Each plan is in its mesh's own coordinates. A mesh that cannot be oriented is `SKIPPED`, with the reason.
    """
    if unknown := options.keys() - _PLAN_OPTIONS:
        raise TypeError(f"plan_upright has no option {', '.join(sorted(unknown))}")
    front = options.pop("front", None)
    settings = Options(**{"face_front": True, **options} if front else options)
    findings, kept = [], []
    for mesh in meshes:
        try:
            body, frame = _read(mesh, settings)
            result = analyse(body.vertices, body.triangles, settings.method, settings.model)
        except UprightError as error:
            findings.append(Finding(error=str(error)))
            kept.append((Body(np.empty((0, 3)), np.empty((0, 3), int)), np.empty(0, int), np.identity(3)))
        else:
            findings.append(Finding.of(body, result, settings))
            kept.append((body, result.strays, frame))

    fronts = [
        _with_z_up(front, frame) if front and not finding.error else settings.front
        for finding, (_, _, frame) in zip(findings, kept, strict=True)
    ]
    decided = {name: decide(findings, replace(settings, front=name)) for name in set(fronts)}
    plans = []
    for index, (body, strays, frame) in enumerate(kept):
        plan = decided[fronts[index]][index]
        motion = planned_motion(plan, body, settings, without_strays(body.vertices, strays))
        plans.append(_in_own_coordinates(replace(plan, transform=motion), frame))
    return plans


def _with_z_up(front: str, frame: np.ndarray) -> str:
    """The name that one of a mesh's own axes has in the frame whose up is Z."""
    name = str(front).upper().removeprefix("+")
    if name not in UP_AXES:
        raise ValueError(f"front must be one of {', '.join(UP_AXES)}, not {front!r}")
    direction = frame @ np.array(FRAME_OF_UP[name])[2] / _scale_of(frame)
    for axis, level in FRONTS.items():
        if direction @ level > 0.5:
            return axis
    raise ValueError(f"front cannot be {name}, which is along the up axis")


def _read(mesh: Any, options: Options) -> tuple[Body, np.ndarray]:
    """The mesh with Z up, and the (3, 3) turn and scale that took it there from its own coordinates."""
    if isinstance(mesh, str | os.PathLike):
        return _read_file(Path(mesh), options)
    if hasattr(mesh, "vertices"):
        mesh = mesh.vertices, getattr(mesh, "faces", None)
    is_pair = isinstance(mesh, tuple | list) and len(mesh) == 2 and _is_table(mesh[0])
    vertices, triangles = checked(*mesh) if is_pair else checked(mesh, None)
    frame = np.array(FRAME_OF_UP[options.up or "Z"], float)
    return Body(vertices @ frame.T if options.up else vertices, triangles), frame


def _is_table(rows: Any) -> bool:
    """Tells a list of vertices from one vertex."""
    return isinstance(rows, Iterable) and isinstance(next(iter(rows), ()), Iterable)


def _read_file(path: Path, options: Options) -> tuple[Body, np.ndarray]:
    from .batch.single import read_safely

    try:
        return read_safely(path.absolute(), options)
    except (UprightError, OSError) as error:
        raise UprightError(f"{path}: {error}") from None


def _scale_of(frame: np.ndarray) -> float:
    return float(np.linalg.norm(frame[0]))


def _in_own_coordinates(plan: Plan, frame: np.ndarray) -> Plan:
    turn, change = frame / _scale_of(frame), np.identity(4)
    change[:3, :3] = frame
    return replace(
        plan,
        up=plan.up @ turn,
        alternatives=tuple(candidate.turned(turn.T) for candidate in plan.alternatives),
        front=None if plan.front is None else plan.front @ turn,
        rotation=turn.T @ plan.rotation @ turn,
        transform=np.linalg.inv(change) @ plan.transform @ change + 0.0,
    )
