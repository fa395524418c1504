"""Wavefront OBJ: only the numbers on `v` and `vn` lines change."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import UprightError
from ..companions import IMAGES
from .model import Model, Moves, Part, moved, triangulate
from .text import BYTE_ORDER_MARK, bad_line, normal_of, open_text, require_text, rounded, rows, with_numbers

_TEXTURE = re.compile(
    r"""(?ix) \s* (?: map_\w+ | bump | disp | decal | refl | norm ) \s+
    (?: -(?: o | s | t | mm ) (?: \s+ [-+]?[\d.]+(?:e[-+]?\d+)? (?=\s) ){1,3} \s+
      | -(?: blendu | blendv | bm | boost | cc | clamp | imfchan | texres | type | colorspace ) \s+ \S+ \s+ )*
    (\S.*)"""
)


class Obj(Model):
    def read(self) -> list[Part]:
        with self.path.open("rb") as file:
            require_text(file.read(256), "an OBJ")
        vectors = {"v": array("d"), "vn": array("d")}
        sizes, corners, normals_used = array("q"), array("q"), array("q")
        # Each object's name, and how many vertices, faces, corners and used normals came before it.
        starts = [("", 0, 0, 0, 0)]
        uses_materials = False
        for number, words, line in self._statements():
            keyword = words[0] if words else ""
            try:
                if keyword == "v":
                    vectors["v"].extend((float(words[1]), float(words[2]), float(words[3])))
                elif keyword == "vn":
                    vectors["vn"].extend(normal_of(words[1:4]))
                elif keyword in ("f", "fo"):
                    corners.extend(_indices(words, 0, len(vectors["v"]) // 3))
                    sizes.append(len(words) - 1)
                    if self.options.each_object:
                        normals_used.extend(_indices(words, 2, len(vectors["vn"]) // 3))
            except (ValueError, IndexError, OverflowError):
                expected = "three numbers" if keyword == "v" else "vertex numbers"
                raise bad_line(number, line, expected) from None
            if keyword == "o" and self.options.each_object:
                counts = (len(vectors["v"]) // 3, len(sizes), len(corners), len(normals_used))
                starts.append((_argument(line), *counts))
            elif keyword == "mtllib":
                self._add_materials(_argument(line))
            uses_materials |= keyword == "usemtl"
        namesake = self.path.stem + ".mtl"  # importers try it when the file was renamed
        if uses_materials and not self.companions.files and self.companions.find(namesake):
            self._add_materials(namesake)
        self.vertices, self.normals = (np.array(vectors[key]).reshape(-1, 3) for key in ("v", "vn"))
        if not len(self.vertices):
            raise UprightError("holds no OBJ vertices")
        return self._split(starts, np.array(sizes), np.array(corners), np.array(normals_used))

    def _split(
        self, starts: list[tuple], sizes: np.ndarray, corners: np.ndarray, normals_used: np.ndarray
    ) -> list[Part]:
        vertices = self.vertices @ self.frame.T
        triangles = triangulate(vertices, sizes, corners)
        self.members: list[tuple[np.ndarray | slice, np.ndarray | slice]] = [(slice(None), slice(None))]
        if len(starts) == 1 or not len(triangles):
            return [Part("", vertices, triangles)]
        triangles_before = np.concatenate([[0], np.cumsum(np.maximum(sizes - 2, 0))])
        in_a_face = np.zeros(len(vertices), bool)
        in_a_face[corners] = True
        ends = [*starts[1:], ("", len(vertices), len(sizes), len(corners), len(normals_used))]
        parts, self.members = [], []
        for start, end in zip(starts, ends, strict=True):
            own = triangles[triangles_before[start[2]] : triangles_before[end[2]]]
            if len(own):
                loose = start[1] + np.flatnonzero(~in_a_face[start[1] : end[1]])
                used = np.union1d(corners[start[3] : end[3]], loose)
                normals = np.unique(normals_used[start[4] : end[4]])
                self.members.append((used, normals[(normals >= 0) & (normals < len(self.normals))]))
                parts.append(Part(start[0], vertices[used], np.searchsorted(used, own)))
        return parts

    def write(self, moves: Moves, target: Path) -> None:
        vertices, normals = self.vertices.copy(), self.normals.copy()
        for index, move in moves.items():
            own_vertices, own_normals = self.members[index]
            vertices[own_vertices] = rounded(moved(self.vertices[own_vertices], move), move)
            normals[own_normals] = rounded(self.normals[own_normals] @ move[:3, :3].T, move)
        self._require_unshared(moves)
        changes = {
            "v": zip(rows(self.vertices), rows(vertices), strict=True),
            "vn": zip(rows(self.normals), rows(normals), strict=True),
        }
        with open_text(target, "w") as file:
            for _, words, line in self._statements():
                if words and words[0] in changes:
                    old, new = next(changes[words[0]])
                    line = line if old == new else with_numbers(line, (1, 2, 3), new)
                file.write(line)

    def _require_unshared(self, moves: Moves) -> None:
        for kind, (name, values) in enumerate((("vertices", self.vertices), ("normals", self.normals))):
            users = np.zeros(len(values), int)
            for member in self.members:
                users[member[kind]] += 1
            for index in moves:
                if (users[self.members[index][kind]] > 1).any():
                    raise UprightError(
                        f'object "{self.parts[index].name}" shares {name} with another, '
                        "so it cannot turn alone; leave out --each-object"
                    )

    def _statements(self) -> Iterator[tuple[int, list[str], str]]:
        """Each statement's last line number, words and exact text."""
        with open_text(self.path) as file:
            lines = enumerate(file, 1)
            for number, line in lines:
                words = line.lstrip(BYTE_ORDER_MARK).partition("#")[0].split()
                pieces = [line]
                while words and words[-1].endswith("\\") and words[0] in ("v", "vn", "f", "fo"):
                    number, more = next(lines, (number, ""))
                    pieces.append(more)
                    words[-1:] = words[-1].rstrip("\\").split() + more.partition("#")[0].split()
                yield number, words, "".join(pieces)

    def _add_materials(self, argument: str) -> None:
        # The format lists files with spaces between them, yet exporters write names that hold spaces.
        whole = argument.strip('"')
        several = re.findall(r'(?i)"?(\S.*?\.mtl)"?(?:\s+|$)', argument[:4096])
        for name in [whole] if self.companions.find(whole) or not several else several:
            library = self.companions.add(name, {".mtl"})
            if library is None:
                continue
            with open_text(library) as file:
                for texture in filter(None, map(_TEXTURE.match, file)):
                    self.companions.add(texture[1].strip().strip('"'), IMAGES, beside=library)


def _indices(words: list[str], field: int, count: int) -> list[int]:
    """One field of a face's v/vt/vn groups, from zero. Negative numbers count back from `count`."""
    if field == 0:
        numbers = [int(word.partition("/")[0]) for word in words[1:]]
    else:
        groups = (word.split("/") for word in words[1:])
        numbers = [int(group[field]) for group in groups if len(group) > field and group[field]]
    return [number + count if number < 0 else number - 1 for number in numbers]


def _argument(line: str) -> str:
    return "".join(line.lstrip(BYTE_ORDER_MARK).split(None, 1)[1:]).strip()
