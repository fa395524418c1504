"""One request, as a worker sees it: the file, the options, and the ways to read it."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.options import Options
from ..errors import UprightError
from ..formats.cameras import Cameras
from ..formats.companions import MEDIA, Companions
from ..formats.document import Document, require_size
from ..reading import open_document
from .inputs import Source, stamp
from .kinds import Kind
from .records import Json

_MOST_KEPT_BYTES = 64 * 2**20  # of files and their geometry; the readers' own tables are a few times that
_OVERHEAD_BYTES = 2**17  # for each file, so that no more than 512 are kept

# Surveyed files that need not be read again to be finished: as many as fit, and the last, however large.
_kept: dict[tuple[str, Options, str], tuple[Document, int]] = {}


class Task:
    def __init__(self, request: Json, scratch: Path) -> None:
        self.request = request
        self.scratch = scratch
        paths = (Path(request[key]) for key in ("path", "root", "mirror"))
        self.source = Source(next(paths), next(paths), next(paths), Kind(request.get("kind", Kind.MODEL)))
        self.options = Options(**request["options"])
        self.with_blender: bool = request.get("with_blender", False)
        self._key = self.source.key, self.options, request.get("stamp", "")
        for key, (document, _) in list(_kept.items()):
            if document.is_the_open_scene and key != self._key:
                del _kept[key]

    def open(self) -> Document:
        if _kept_bytes() > _MOST_KEPT_BYTES:  # before another large file takes memory beside it
            _kept.popitem()
        path, root = self.source.path, self.source.root
        if self.source.kind == Kind.COLMAP_POINTS:
            from ..formats.colmap import ColmapPoints

            require_size(path, self.options)
            return ColmapPoints(path, self.options, Companions(path, root), self.scratch)
        return open_document(path, root, self.options, self.scratch, with_blender=self.with_blender)

    def open_cameras(self) -> Cameras:
        from ..formats.camera_json import NerfCameras, SplatCameras
        from ..formats.colmap import ColmapPoses

        readers = {Kind.COLMAP_POSES: ColmapPoses, Kind.NERF_CAMERAS: NerfCameras}
        path = self.source.path
        require_size(path, self.options)
        return readers.get(self.source.kind, SplatCameras)(path, Companions(path, self.source.root))

    def keep(self, document: Document, read_at: str) -> bool:
        """Whether it is sure to be at hand for `take_kept`."""
        if not document.can_be_kept:
            return False
        size = _OVERHEAD_BYTES + sum(map(os.path.getsize, (document.path, *geometry_files(document))))
        size += sum(body.vertices.nbytes + body.triangles.nbytes for body in document.bodies)
        _kept[self.source.key, self.options, read_at] = document, size
        return not document.is_the_open_scene and _kept_bytes() <= _MOST_KEPT_BYTES

    def take_kept(self) -> Document | None:
        document, _ = _kept.pop(self._key, (None, 0))
        if document:
            document.scratch = self.scratch
        return document

    def require_unchanged(self) -> None:
        if stamp(self.source.path) != self.request["stamp"]:
            raise UprightError("changed while the run was going on; run again")


def geometry_files(document: Document) -> list[Path]:
    """The files that it refers to, other than pictures and sounds."""
    return [path for path in document.companions.files if path.suffix.lower() not in MEDIA]


def _kept_bytes() -> int:
    return sum(size for _, size in _kept.values())
