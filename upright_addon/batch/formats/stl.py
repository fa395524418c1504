"""STL, binary or ASCII: only vertices and facet normals change."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import UprightError
from .model import Model, Moves, Part, moved
from .text import BYTE_ORDER_MARK, bad_line, normal_of, open_text, require_text, rounded, rows, with_numbers

_HEADER_SIZE = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_ASCII_START = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*solid")


class Stl(Model):
    def read(self) -> list[Part]:
        with self.path.open("rb") as file:
            head = file.read(512)
        self.count = int.from_bytes(head[80:84], "little")
        surplus = self.path.stat().st_size - _HEADER_SIZE - self.count * _FACET.itemsize
        # Binary files may begin with "solid" too, but their count of facets always holds a zero byte
        # or matches the size.
        self.is_text = surplus != 0 and b"\0" not in head and bool(_ASCII_START.match(head))
        if self.is_text:
            self._read_text()
        elif head[:2] in (b"\xff\xfe", b"\xfe\xff") and surplus < 0:
            require_text(head, "an STL")
        elif surplus < 0 or surplus >= max(self.count, 1) * _FACET.itemsize:
            raise UprightError("is cut short or is not an STL file: its size does not fit its facet count")
        else:
            facets = np.fromfile(self.path, _FACET, self.count, offset=_HEADER_SIZE)
            self.vertices = facets["corners"].astype(float).reshape(-1, 3)
            self.normals = facets["normal"].astype(float)
        if not len(self.vertices):
            raise UprightError("holds no STL facets")
        return [Part("", self.vertices @ self.frame.T, np.arange(len(self.vertices)).reshape(-1, 3))]

    def _read_text(self) -> None:
        vertices, normals = array("d"), array("d")
        is_closed = False
        for number, words, line in self._lines():
            if words[:1] == ["vertex"]:
                try:
                    x, y, z = map(float, words[1:])
                except ValueError:
                    raise bad_line(number, line, "three numbers") from None
                vertices.extend((x, y, z))
            elif words[:1] == ["facet"]:
                if len(vertices) != 3 * len(normals):
                    raise UprightError(f"the facet before line {number} does not have three vertices")
                normals.extend(normal_of(words[2:5] if words[1:2] == ["normal"] else ()))
                is_closed = False
            elif "".join(words[:2]).startswith("endsolid"):
                is_closed = True
        if not is_closed or len(vertices) != 3 * len(normals):
            raise UprightError('is cut short: it does not end with a whole facet and "endsolid"')
        self.vertices, self.normals = np.array(vertices).reshape(-1, 3), np.array(normals).reshape(-1, 3)

    def write(self, moves: Moves, target: Path) -> None:
        vertices, normals = moved(self.vertices, moves[0]), self.normals @ moves[0][:3, :3].T
        if not self.is_text:
            data = np.fromfile(self.path, np.uint8)
            facets: np.ndarray = np.ndarray(self.count, _FACET, data, _HEADER_SIZE)
            facets["corners"], facets["normal"] = vertices.reshape(-1, 3, 3), normals
            data.tofile(target)
            return
        new_vertices, new_normals = rows(rounded(vertices, moves[0])), rows(rounded(normals, moves[0]))
        with open_text(target, "w") as file:
            for _, words, line in self._lines():
                if words[:1] == ["vertex"]:
                    line = with_numbers(line, (1, 2, 3), next(new_vertices))
                elif words[:1] == ["facet"] and any(normal := next(new_normals)):
                    line = with_numbers(line, (2, 3, 4), normal)
                file.write(line)

    def _lines(self) -> Iterator[tuple[int, list[str], str]]:
        with open_text(self.path) as file:
            for number, line in enumerate(file, 1):
                yield number, line.lstrip(BYTE_ORDER_MARK).lower().split(), line
