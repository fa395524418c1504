""".blend: opened without running its scripts, turned as the viewport's button does, and saved."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.body import Body
from ...core.placement import base_centre
from ...errors import UprightError
from ...formats.arrays import moved
from ...formats.companions import MEDIA
from ...formats.document import Moves
from ...formats.shaders import SHADERS, add_with_textures
from ..library.marked import Shelf
from ..library.previews import renew_preview
from ..scene.move import move
from ..scene.picks import is_picked
from ..scene.preparing import prepare_asset
from ..scene.surroundings import Surroundings
from ..scene.turning import applied
from .imported import ImportedDocument, run_operator

_CACHES = {".blob", ".bphys", ".exr", ".gz", ".json", ".raw", ".uni", ".vdb"}
_ASSETS = MEDIA | SHADERS | {".abc", ".mdd", ".otf", ".pc2", ".pfb", ".ttf", ".vdb", ".woff", ".woff2"}
_COMPRESSED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd")  # gzip and Zstandard


class Blend(ImportedDocument):
    is_the_open_scene = True
    applies_transforms = True

    def read(self) -> list[Body]:
        with self.path.open("rb") as file:
            head = file.read(7)
        self.is_compressed = head.startswith(_COMPRESSED)
        if not self.is_compressed and head != b"BLENDER":
            raise UprightError("is not a .blend file")
        readable = self.importable(self.path)
        self.can_be_kept = readable == self.path
        run_operator(bpy.ops.wm.open_mainfile, filepath=str(readable), use_scripts=False)
        self._add_references()
        self.mode = bpy.context.object.mode if bpy.context.object else "OBJECT"
        if self.mode == "EDIT":  # a mesh that is being edited has no arrays to read
            bpy.ops.object.mode_set(mode="OBJECT")
        self._surroundings, self._moved = Surroundings(), set[int]()
        self._shelf = Shelf()
        self.marked = self._shelf.take_out()
        bodies = self._marked_bodies() if self.marked else self.scene_bodies()
        for body, asset in zip(bodies, self.assets, strict=True):
            if simulated := next(filter(_has_stored_simulation, asset.members), None):
                body.leave_because = f'the stored simulation of "{simulated.name}" would not turn with it'
            body.origin = asset.origin  # as for the button, also where all objects turn as one
        return bodies

    def _marked_bodies(self) -> list[Body]:
        """Each marked asset is its own. What else the file holds is a backdrop, and stays."""
        self.assets = [marked.asset for marked in self.marked]
        bodies = [asset.body() for asset in self.assets]
        for body, marked in zip(bodies, self.marked, strict=True):
            body.name = marked.blocks[0].name
        return bodies

    def is_picked(self, index: int) -> bool:
        return is_picked(self.assets[index], self.options)

    def is_held(self, index: int, point: np.ndarray, reach: float) -> bool:
        return not self.marked and self._surroundings.holds(self.assets[index], point, reach)

    def try_move(self, index: int, motion: np.ndarray) -> None:
        """Only the move itself shows whether constraints and modifiers follow, so it is made here."""
        if self.options.prepare:
            self.warnings += filter(None, [prepare_asset(self.assets[index], motion)])
        else:
            move(self.assets[index], motion)
        self._moved.add(index)

    def _add_references(self) -> None:
        paths = bpy.utils.blend_paths
        references = set(paths(absolute=False, packed=False, local=True))
        # What a linked library refers to is relative to that library.
        for path in set(paths(absolute=True, packed=False)) - set(
            paths(absolute=True, packed=False, local=True)
        ):
            try:
                references.add("//" + os.path.relpath(path, os.path.dirname(bpy.data.filepath)))
            except ValueError:  # on another drive
                references.add(path)
        images: Any = bpy.data.images
        for image in images:
            if image.source == "SEQUENCE" and not image.library:
                frame_number = r"\d(?=\d*\.\w+$)"
                references.add(re.sub(frame_number, "<DIGIT>", image.filepath))
        folder = self.path.parent
        if (point_caches := folder / f"blendcache_{self.path.stem}").is_dir():
            self.companions.add_folder(point_caches, _CACHES)
        cache_folders = set(_cache_folders())
        for reference in sorted(filter(None, references | cache_folders)):
            place = Path(os.path.normpath(folder / reference[2:].replace("\\", "/")))
            if not reference.startswith("//"):
                if not os.path.exists(reference) and "<" not in reference and reference not in cache_folders:
                    self.companions.warn(f'refers to "{reference}", which is missing')
            elif reference.lower().endswith(".blend"):
                self.companions.add_linked_model(reference[2:], {".blend"})
            elif os.path.isdir(place):  # only a folder of its own is sure to hold nothing but the cache
                self.companions.add_folder(place, {".bphys"} if folder.is_relative_to(place) else _CACHES)
            elif reference not in cache_folders:  # which exist only once something is baked
                add_with_textures(self.companions, reference[2:], _ASSETS)

    def write(self, moves: Moves, target: Path) -> None:
        self.carry_out(moves)  # a .blend file's coordinates are Blender's
        for index in moves if self.marked else ():
            for block in self.marked[index].blocks:
                renew_preview(block, self.scratch)
        self.save(target)

    def carry_out(self, moves: Moves) -> None:
        for index in moves.keys() - self._moved:
            self.try_move(index, moves[index])
        bpy.context.evaluated_depsgraph_get()
        if self.options.prepare:  # which has applied all that can be
            for index in moves if self.marked else ():
                self.marked[index].hold_at(base_centre(moved(self.bodies[index].vertices, moves[index])))
            return
        # Blender drops the rotation of an object that is dragged out of the Asset Browser.
        objects = {index for index, marked in enumerate(self.marked) if marked.has_object}
        for index in moves:
            if (self.options.apply_rotation or index in objects) and (note := applied(self.assets[index])):
                self.warnings.append(note)

    def save(self, target: Path) -> None:
        data: Any = bpy.data
        saved_by, running = tuple(data.version[:2]), tuple(bpy.app.version[:2])
        if saved_by > running:
            raise UprightError(
                f"was saved by Blender {_dotted(saved_by)}; {_dotted(running)} would lose data"
            )
        if saved_by < running:
            self.warnings.append(f"was saved by Blender {_dotted(saved_by)}, and now by {_dotted(running)}")
        self._shelf.put_back()
        for block in data.user_map():
            if not block.users and not block.library:  # Blender would not save it
                block.use_fake_user = True
        if self.mode == "EDIT":
            bpy.ops.object.mode_set(mode="EDIT")
        saved = self.scratch / "turned.blend"
        run_operator(
            bpy.ops.wm.save_as_mainfile,
            filepath=str(saved),
            copy=True,
            compress=self.is_compressed,
            relative_remap=False,  # its companions keep their places beside it
        )
        shutil.move(saved, target)


def _point_caches(obj: Any) -> Iterator[Any]:
    owners = [*obj.modifiers, *obj.particle_systems]
    if obj.rigid_body:
        scene: Any = bpy.context.scene
        owners.append(scene.rigidbody_world)
    return (owner.point_cache for owner in owners if getattr(owner, "point_cache", None))


def _has_stored_simulation(obj: Any) -> bool:
    """Point caches hold positions in the world. Moving the object also erases one that is not baked."""
    return any(cache.is_baked or cache.use_disk_cache or cache.use_external for cache in _point_caches(obj))


def _cache_folders() -> Iterator[str]:
    """Of fluids, oceans, geometry nodes and external point caches."""
    objects: Any = bpy.data.objects
    for obj in (obj for obj in objects if not obj.library):
        yield from (cache.filepath for cache in _point_caches(obj) if cache.use_external)
        for modifier in obj.modifiers:
            if modifier.type == "FLUID" and modifier.domain_settings:
                yield modifier.domain_settings.cache_directory
            elif modifier.type == "OCEAN":
                yield modifier.filepath
            elif modifier.type == "NODES":
                yield modifier.bake_directory
                yield from (bake.directory for bake in modifier.bakes if bake.use_custom_path)


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
