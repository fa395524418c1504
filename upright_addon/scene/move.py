"""Giving an asset a rigid change of world space, through its roots' transforms alone."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..errors import UprightError
from . import channels
from .assets import Asset, objects_used_by, reread

MAX_SWAY = np.radians(30)  # how far its own animation may tip an asset that still counts as upright
Edits = dict[str, Any]  # new values of an object's properties


def move(asset: Asset, motion: np.ndarray) -> None:
    """Change the asset's world space by the rigid (4, 4) `motion`, from the pose in which it was read.

    If that cannot be done, raises `UprightError` with the reason and leaves the asset as it was.
    World matrices catch up at the next `view_layer.update()`.
    """
    planned = plan(asset, motion)
    previous = [{path: _copy(getattr(root, path)) for path in edits} for root, edits in planned]
    for root, edits in planned:
        _write(root, edits)
    if (influence := _outside_influence(asset)) and not _arrived(asset, motion):
        for (root, _), edits in zip(planned, previous, strict=True):
            _write(root, edits)
        bpy.context.evaluated_depsgraph_get()
        raise UprightError(f"{influence} keeps it from turning as a whole")


def plan(asset: Asset, motion: np.ndarray) -> list[tuple[Any, Edits]]:
    """What `move` would write to each root. Raises `UprightError` for what can be seen to prevent it."""
    planned = []
    for root in asset.roots:
        try:
            planned.append((root, _edits(root, motion, asset)))
        except UprightError as error:
            if root == asset.roots[0]:
                raise
            raise UprightError(f'its part "{root.name}" cannot turn: {error}') from None
    return planned


def _edits(root: Any, motion: np.ndarray, asset: Asset) -> Edits:
    if root.library or (root.override_library and root.override_library.is_system_override):
        raise UprightError("it is linked from a library")
    world = np.array(root.matrix_world, dtype=np.float64)
    basis = np.array(root.matrix_basis, dtype=np.float64)
    if not np.linalg.det(world) or not np.linalg.det(basis):
        raise UprightError("its scale is zero")

    # The same change, seen from the space that the channels are in.
    space = world @ np.linalg.inv(basis) if root.parent else np.identity(4)
    local = np.linalg.inv(space) @ motion @ space
    turn = local[:3, :3]
    shift = (local @ basis - basis)[:3, 3]
    shift[np.abs(shift) < 1e-6 * max(*root.dimensions, np.abs(basis[:3, 3]).max())] = 0

    path = channels.rotation_path(root)
    keyed, driven = channels.keyed_paths(root), channels.driven_paths(root)
    animated = keyed | driven
    if driven & {path, "delta_" + path}:
        raise UprightError("a driver sets its rotation")
    if "delta_" + path in keyed:
        raise UprightError("its delta rotation is animated")
    _check_constraints(root, animated, path)
    if path in keyed and root == asset.roots[0]:  # a lesser part, like a wheel, may spin as it likes
        _check_sway(root, space[:3, :3], motion[2, :3])

    mode, delta = root.rotation_mode, channels.delta_rotation(root)
    rotation = channels.from_matrix(delta.T @ turn @ delta @ channels.own_rotation(root), mode)
    _check_locks(root, rotation, shift)

    # Under an unevenly scaled parent no rotation gives the turn, but the parent inverse can hold it.
    rigid = np.allclose(turn.T @ turn, np.identity(3), atol=1e-4)
    no_delta = path in keyed and mode == "AXIS_ANGLE"
    if root.parent and (not rigid or no_delta):
        return {"matrix_parent_inverse": Matrix((np.array(root.matrix_parent_inverse) @ local).tolist())}
    if no_delta:
        raise UprightError("its rotation is keyed in axis-angle mode, which has no delta rotation")
    if len(asset.roots) > 1 and _travels(root, driven):
        raise UprightError("it moves by its own animation, and would leave the other parts")

    use_deltas = bool(animated & {"location", path})
    edits: Edits = {path: rotation}
    if use_deltas and mode != "AXIS_ANGLE":
        edits = {"delta_" + path: channels.from_matrix(turn @ delta, mode)}
    if shift.any():
        order = ("delta_location", "location") if use_deltas else ("location", "delta_location")
        free = next((name for name in order if name not in animated), None)
        if free is None:
            raise UprightError("its location and delta location are both animated")
        edits[free] = (np.array(getattr(root, free)) + shift).tolist()
    return edits


def _check_locks(root: Any, rotation: tuple[float, ...], shift: np.ndarray) -> None:
    locked = np.array(root.lock_rotation)
    if len(rotation) == 3:
        change = (np.array(rotation) - root.rotation_euler + np.pi) % (2 * np.pi) - np.pi
        locked &= np.abs(change) > 1e-5
    elif root.lock_rotations_4d:
        locked |= root.lock_rotation_w
    if locked.any():
        raise UprightError("its rotation is locked")
    if shift[np.array(root.lock_location)].any():
        raise UprightError("its location is locked")


def _check_constraints(root: Any, animated: set[str], path: str) -> None:
    """Refuse constraints that may undo the turn on another frame. The present one is tried out."""
    for constraint in root.constraints:
        switched = any(name.startswith(constraint.path_from_id()) for name in animated)
        active = constraint.enabled and constraint.influence > 0
        if switched or (active and path in animated):
            raise UprightError(f'it is animated under the constraint "{constraint.name}"')


def _check_sway(root: Any, space: np.ndarray, up: np.ndarray) -> None:
    """Refuse keys that would tip the asset over again, like a spin about the old vertical."""
    values = channels.keyed_values(root, channels.rotation_path(root))
    outer = space @ channels.delta_rotation(root)
    poses = outer @ np.array([channels.to_matrix(row.tolist(), root.rotation_mode) for row in values])

    def sway(direction: np.ndarray) -> float:
        moved = poses @ np.linalg.solve(poses[0], direction)
        return float(np.arctan2(np.linalg.norm(np.cross(moved, direction), axis=1), moved @ direction).max())

    if sway(up) > min(MAX_SWAY, 2 * sway(np.array([0.0, 0.0, 1.0])) + np.radians(1)):
        raise UprightError("its animation would tip it over on other frames")


def _travels(root: Any, driven: set[str]) -> bool:
    paths = ("location", "delta_location")
    return any(path in driven or np.ptp(channels.keyed_values(root, path), axis=0).any() for path in paths)


def _outside_influence(asset: Asset) -> str | None:
    """Name something that could hold a member back or reshape it, if there is any."""
    members: Any = asset.members
    for obj in members:
        for constraint in obj.constraints:
            return f'the constraint "{constraint.name}" of "{obj.name}"'
    for obj in members:
        if obj.rigid_body:
            return f'the rigid body simulation of "{obj.name}"'
        if channels.driven_paths(obj):
            return f'a driver of "{obj.name}"'
        if obj.pose and any(bone.constraints for bone in obj.pose.bones):
            return f'a bone constraint of "{obj.name}"'
    inside = set(members)
    for obj in members:
        for modifier in obj.modifiers:
            if _looks_outside(modifier, inside):
                return f'the modifier "{modifier.name}" of "{obj.name}"'
    return None


def _looks_outside(modifier: Any, inside: set[Any]) -> bool:
    if modifier.type == "NODES":
        return modifier.node_group is not None and _nodes_look_outside(modifier.node_group)
    collection = getattr(modifier, "collection", None)
    return bool(collection or set(objects_used_by(modifier)) - inside)


def _nodes_look_outside(tree: Any) -> bool:
    return any(
        node.type in {"OBJECT_INFO", "COLLECTION_INFO"}
        or (node.type == "GROUP" and node.node_tree and _nodes_look_outside(node.node_tree))
        for node in tree.nodes
    )


def _arrived(asset: Asset, motion: np.ndarray) -> bool:
    """Whether the evaluated geometry is the old one, moved."""
    geometry = reread([asset])[0]
    if not geometry.parts:
        return False
    vertices, triangles = asset.geometry.arrays()
    expected = vertices @ motion[:3, :3].T + motion[:3, 3]
    tolerance = 1e-3 * np.ptp(expected, axis=0).max() + 1e-6 * np.abs(expected).max()
    actual, actual_triangles = geometry.arrays()
    if actual.shape == expected.shape and np.abs(actual - expected).max() <= tolerance:
        return True
    # Booleans come out with other vertices each time, so compare the shape as a whole.
    return bool(np.abs(_summary(actual, actual_triangles) - _summary(expected, triangles)).max() <= tolerance)


def _summary(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Lengths that do not depend on the tessellation: the bounds, the surface's centre and its size."""
    bounds = [vertices.min(axis=0), vertices.max(axis=0)]
    corners = vertices[triangles]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    centre = areas @ corners.mean(axis=1) / areas.sum() if areas.any() else vertices.mean(axis=0)
    return np.concatenate([*bounds, centre, [np.sqrt(areas.sum())]])


def _copy(value: Any) -> Any:
    return value.copy() if hasattr(value, "copy") else tuple(value)


def _write(root: Any, edits: Edits) -> None:
    for path, value in edits.items():
        setattr(root, path, value)
