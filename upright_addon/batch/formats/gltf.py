"""glTF and GLB: only the top nodes' transforms change, spliced into the JSON text."""

from __future__ import annotations

import json
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import bpy
import numpy as np

from ...errors import UprightError
from ...scene.geometry import MAX_ELEMENTS
from ..companions import MEDIA
from ..options import Json
from .imported import ImportedModel
from .json_edit import JsonEditor
from .model import MAX_NESTING, Moves, Part, moved, require_size
from .rotations import quaternion_rotation
from .text import BYTE_ORDER_MARK, require_text

_BUFFER_SUFFIXES = {".bin", ".glbin", ".glbuf", ".drc"}
_DRACO = "KHR_draco_mesh_compression"
# Extensions that say nothing about where the surface is, so it can be read without them.
_NOT_GEOMETRY = re.compile(
    r"texture|material|light|technique|anim|audio|node_|interactiv|xmp|physic|splatting", re.I
)


class Gltf(ImportedModel):
    def read(self) -> list[Part]:
        self.set_up("Y")
        self.is_binary, self.text, self.chunks = _split(self.path.read_bytes())
        try:
            self.document: Json = json.loads(self.text.lstrip(BYTE_ORDER_MARK), parse_float=_number)
        except ValueError as error:
            raise UprightError(f"is cut short or is not a glTF file: {error}") from None
        except RecursionError:
            raise UprightError("its JSON is nested too deeply") from None
        try:
            if not str(self.document["asset"]["version"]).startswith("2."):
                raise UprightError(f"is glTF {self.document['asset']['version']}; only glTF 2 is supported")
            self.nodes: list[Json] = self.document.get("nodes", [])
            self.roots, self.unlisted = _roots(self.nodes, self.document.get("scenes", []))
            self._add_media()
            bare = self._geometry_only()
        except (AttributeError, IndexError, KeyError, TypeError) as error:
            raise UprightError(f"is not a valid glTF file ({type(error).__name__}: {error})") from None
        copy = self.scratch / "geometry.glb"
        _write_glb(copy, json.dumps(bare), self.chunks)
        try:
            parts = self.import_parts(bpy.ops.import_scene.gltf, filepath=str(copy))
        except UprightError as error:
            if _DRACO in bare["extensionsUsed"] and re.search("draco", str(error), re.I):
                raise UprightError(
                    "is Draco-compressed, and this Blender's Draco decoder is missing"
                ) from None
            raise
        for part in parts:
            if index := re.fullmatch(r"node(\d+)", part.name):
                part.name = str(self.nodes[int(index[1])].get("name") or part.name)
        return parts

    def _add_media(self) -> None:
        pending: list[Any] = [self.document.get("images"), self.document.get("extensions")]
        for value in pending:
            if isinstance(value, dict):
                if isinstance(uri := value.get("uri"), str) and not re.match(r"(?i)data:|https?:", uri):
                    self.companions.add(self._file_name(uri), MEDIA)
                pending.extend(value.values())
            elif isinstance(value, list):
                pending.extend(value)

    def _file_name(self, uri: str) -> str:
        """Some exporters forget to escape names, and a name may hold a real percent sign."""
        return uri if self.companions.find(uri) else unquote(uri.removeprefix("file://"))

    def _geometry_only(self) -> Json:
        """The default scene at rest. Without textures it loads quickly, and missing ones do no harm."""
        source = self.document
        bare = _only(source, "accessors", "bufferViews", "skins")
        if any(accessor["count"] > 3 * MAX_ELEMENTS for accessor in bare.get("accessors", [])):
            raise UprightError(f"has more than {MAX_ELEMENTS:,} vertices or triangles")
        bare["asset"] = {"version": "2.0"}
        for key in ("extensionsUsed", "extensionsRequired"):
            bare[key] = [name for name in source.get(key, []) if not _NOT_GEOMETRY.search(name)]
        bare["buffers"] = [dict(buffer) for buffer in source.get("buffers", [])]
        for buffer in bare["buffers"]:
            if not buffer.get("uri", "data:").startswith("data:"):
                found = self.companions.add(self._file_name(buffer["uri"]), _BUFFER_SUFFIXES, needed=True)
                assert found
                require_size(found, self.options)
                if found.stat().st_size < buffer["byteLength"]:
                    raise UprightError(f'its buffer "{found.name}" is cut short')
                buffer["uri"] = quote(self.importable(found).as_posix())
        bare["meshes"] = [
            _only(mesh, "weights") | {"primitives": [_bare_primitive(item) for item in mesh["primitives"]]}
            for mesh in source.get("meshes", [])
        ]
        scenes = source.get("scenes") or [{"nodes": self.roots}]
        listed = set(scenes[source.get("scene", 0)].get("nodes", []))
        shown = [root for root in self.roots if root in listed]
        bare["scene"], bare["scenes"] = 0, [{"nodes": list(shown)}]
        bare["nodes"] = [
            _only(node, "children", "matrix", "rotation", "scale", "translation") | {"name": f"node{index}"}
            for index, node in enumerate(self.nodes)
        ]
        for index in self.unlisted:
            del bare["nodes"][index]["children"]
        for index in shown:
            node = self.nodes[index]
            shown += node.get("children", [])
            bare["nodes"][index] |= _only(node, "mesh", "skin", "weights")
            bare["nodes"][index]["extensions"] = _only(node.get("extensions", {}), "EXT_mesh_gpu_instancing")
        return bare

    def write(self, moves: Moves, target: Path) -> None:
        editor = JsonEditor(self.text)
        top = editor.children(editor.root)
        node_at = editor.children(top["nodes"])
        controlled, stand_ins = self._controlled_nodes(), self._stand_ins()
        parents: list[Json] = []
        parent_of: dict[int, int] = {}
        for index, move in self.moves_by_root(moves, [(root, f"node{root}") for root in self.roots]).items():
            node = self.nodes[index]
            if index in stand_ins or ("skin" in node and not node.get("children")):
                continue  # a skin follows its joints, and viewers ignore its node's transform
            if index in controlled or (index in stand_ins.values()):
                parent_of[index] = len(self.nodes) + len(parents)
                parents.append({"name": "Upright", "children": [index]} | _moved_transform({}, move))
            else:
                editor.update(node_at[index], _moved_transform(node, move))
        editor.extend(top["nodes"], parents)
        scene_at = editor.children(top["scenes"]) if "scenes" in top else {}
        holders = [(at, self.document["scenes"][number], "nodes") for number, at in scene_at.items()]
        holders += [(node_at[index], self.nodes[index], "children") for index in self.unlisted]
        for at, holder, key in holders:
            if parent_of.keys() & set(holder.get(key, [])):
                editor.update(at, {key: [parent_of.get(root, root) for root in holder[key]]})
        if self.is_binary:
            _write_glb(target, editor.result(), self.chunks)
        else:
            target.write_bytes(editor.result().encode("utf-8", "surrogateescape"))

    def _controlled_nodes(self) -> set[int]:
        """The nodes whose transform something sets while the model is shown. They get a new parent."""
        if "KHR_interactivity" in self.document.get("extensionsUsed", []):
            return set(self.roots)
        found = set()
        for animation in self.document.get("animations", []):
            for channel in animation.get("channels", []):
                target = channel.get("target", {})
                pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
                if node := re.match(r"/nodes/(\d+)/", pointer):
                    found.add(int(node[1]))
                elif target.get("path") != "weights":
                    found.add(target.get("node"))
        return found

    def _stand_ins(self) -> dict[int, int]:
        """Each lower level of detail, and the node whose place, and so whose parent, it takes."""
        levels = [node.get("extensions", {}).get("MSFT_lod", {}).get("ids", []) for node in self.nodes]
        return {level: index for index, ids in enumerate(levels) for level in ids}


def _number(text: str) -> float:
    """The specification lets an index be written as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}


def _bare_primitive(primitive: Json) -> Json:
    bare = _only(primitive, "indices", "mode", "targets")
    names = [name for name in primitive["attributes"] if re.fullmatch(r"POSITION|(JOINTS|WEIGHTS)_\d+", name)]
    bare["attributes"] = _only(primitive["attributes"], *names)
    if draco := primitive.get("extensions", {}).get(_DRACO):
        bare["extensions"] = {_DRACO: draco | {"attributes": _only(draco["attributes"], *names)}}
    return bare


def _roots(nodes: list[Json], scenes: list[Json]) -> tuple[list[int], set[int]]:
    """The top nodes, and the parents that some exporters leave above a scene, which viewers ignore."""
    links = [(child, index) for index, node in enumerate(nodes) for child in node.get("children", [])]
    parent = dict(links)
    if len(parent) < len(links) or not parent.keys() <= set(range(len(nodes))):
        raise UprightError("is not a valid glTF file: a child node is missing or has two parents")
    _check_depth(nodes, [index for index in range(len(nodes)) if index not in parent])
    listed = {index for scene in scenes for index in scene.get("nodes", [])}
    unlisted: set[int] = set()
    for index in listed:
        above = [index]
        while above[-1] in parent:
            above.append(parent[above[-1]])
        if listed.isdisjoint(above[1:]):
            unlisted.update(above[1:])
    rest = (index for index in range(len(nodes)) if index not in unlisted)
    return [index for index in rest if index not in parent or parent[index] in unlisted], unlisted


def _check_depth(nodes: list[Json], level: list[int]) -> None:
    reached = 0
    for _ in range(MAX_NESTING):
        reached += len(level)
        level = [child for index in level for child in nodes[index].get("children", [])]
    if level:
        raise UprightError(f"its nodes are nested more than {MAX_NESTING} deep")
    if reached != len(nodes):
        raise UprightError("is not a valid glTF file: its nodes form a loop")


def _moved_transform(node: Json, move: np.ndarray) -> Json:
    """The members of `node` that change. glTF lists matrices by column, and quaternions as x, y, z, w."""
    if "matrix" in node:
        return {"matrix": (move @ np.reshape(node["matrix"], (4, 4)).T + 0.0).T.ravel().tolist()}
    own = np.roll(node.get("rotation", [0, 0, 0, 1]), 1)
    turned = quaternion_rotation(move[:3, :3]) @ own
    changes = {"rotation": np.roll(turned / np.linalg.norm(turned) + 0.0, -1).tolist()}
    translation = moved(np.array(node.get("translation", [0, 0, 0])), move) + 0.0
    if translation.any() or "translation" in node:
        changes["translation"] = translation.tolist()
    return changes


def _split(data: bytes) -> tuple[bool, str, memoryview]:
    """Whether it is a GLB, its JSON text, and the chunks after that."""
    if data[:4] != b"glTF":
        require_text(data[:256], "a glTF")
        return False, data.decode("utf-8", "surrogateescape"), memoryview(b"")
    version, length, json_length, kind = struct.unpack("<III4s", data[4:20].ljust(16, b"\xff"))
    if len(data) < max(length, 20):
        raise UprightError(f"is cut short: it has only {len(data)} bytes")
    if version != 2:
        raise UprightError(f"is glTF {version}; only glTF 2 is supported")
    if kind != b"JSON" or 20 + json_length > length:
        raise UprightError("is not a valid GLB file: it does not begin with a whole JSON chunk")
    text = data[20 : 20 + json_length].rstrip(b" \0").decode("utf-8", "surrogateescape")
    return True, text, memoryview(data)[20 + json_length : length]


def _write_glb(target: Path, text: str, chunks: memoryview) -> None:
    content = text.encode("utf-8", "surrogateescape")
    content += b" " * (-len(content) % 4)
    length = 20 + len(content) + len(chunks)
    with target.open("wb") as file:
        file.write(struct.pack("<4sIII4s", b"glTF", 2, length, len(content), b"JSON"))
        file.write(content)
        file.write(chunks)
