"""What every format provides."""

from __future__ import annotations

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..core.body import Body
from ..core.geometry import MAX_ELEMENTS, Geometry, Instance
from ..core.options import Options
from ..core.support import Neighbours
from ..errors import UprightError
from . import ASSUMED_UP, FORMAT_OF_SUFFIX, FRAME_OF_UP
from .companions import Companions
from .credits import Credits
from .stand_ins import Names, leaders, telling

MAX_NESTING = 500  # levels of a file's object hierarchy or structure
MAX_NODES = 500_000
ROWS_AT_ONCE = 50_000  # so that turning a large file takes little memory on top of it
NOTHING_VISIBLE = "holds no visible faces or points"
TOO_LARGE = f"has more than {MAX_ELEMENTS:,} vertices or triangles"

Json = dict[str, Any]
Moves = dict[int, np.ndarray]  # by body: (4, 4) in the file's coordinates, rigid but for a uniform scale


class NeedsBlenderError(UprightError):
    """This reader cannot decode the geometry, but Blender's importer can."""


class Document(ABC):
    """A model file that has been read, and can be written again with its bodies moved.

    Each body is one asset, in Blender's coordinates.
    """

    # Where transforms are edited rather than vertices, the written file is read again as a check.
    reads_back = False
    # Whether it can still be written after its scratch folder was emptied.
    can_be_kept = True
    # Whether it is Blender's open scene, which any other file may replace.
    is_the_open_scene = False
    # Whether preparing it puts its own transforms into its vertices, also where it need not move.
    applies_transforms = False
    # The length of one unit of its bodies. A file that declares none is taken to count metres.
    metres = 1.0

    def __init__(self, path: Path, options: Options, companions: Companions, scratch: Path) -> None:
        self.path = path
        self.options = options
        self.companions = companions
        self.scratch = scratch
        self.warnings = companions.warnings
        assumed = ASSUMED_UP.get(FORMAT_OF_SUFFIX.get(path.suffix.lower(), ""))
        self.set_up((options.up or assumed) if assumed else "Z")
        self.body_of_name: dict[str, int] = {}  # with `each_object`, by the names of the file's nodes
        self.bodies = self.read()

    def set_up(self, axis: str) -> None:
        self.up = axis
        self.frame = np.array(FRAME_OF_UP[axis], float)  # the file's coordinates to Blender's
        self.unit = 1.0  # the file's unit in Blender's

    @abstractmethod
    def read(self) -> list[Body]: ...

    @abstractmethod
    def write(self, moves: Moves, target: Path) -> None: ...

    def credits(self) -> Credits:
        return Credits()

    def is_picked(self, index: int) -> bool:
        """Whether the file says that this body stands as the user chose."""
        return False

    def is_held(self, index: int, point: np.ndarray, reach: float) -> bool:
        """Whether something else in the file has a surface within `reach` of the body's lowest `point`."""
        return self._neighbours.hold(index, point, reach)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.bodies)

    def try_move(self, index: int, motion: np.ndarray) -> None:  # noqa: B027  (most formats allow any)
        """Raises `UprightError` if the body cannot make this motion, given in Blender's coordinates."""

    def importable(self, path: Path) -> Path:
        """Blender and USD take only paths that are valid text, so any other gets a link."""
        if not re.search("[\ud800-\udfff]", str(path)):
            return path
        link = Path(tempfile.mkdtemp(dir=self.scratch)) / "folder"
        link.symlink_to(path.parent)  # relative references still lead to their files
        if not re.search("[\ud800-\udfff]", path.name):
            return link / path.name
        link = link.with_name("file" + path.suffix)
        link.symlink_to(path)
        return link

    def body_of(self, meshes: Sequence[tuple[Names, Instance]]) -> Body | None:
        """The telling ones of these meshes, given in the file's coordinates. None if nothing shows."""
        frame = np.eye(4)
        frame[:3, :3] = self.frame * self.unit
        meshes = [(names, instance) for names, instance in meshes if len(instance.mesh.vertices)]
        whole = Geometry(
            Instance(instance.mesh, frame @ instance.matrix)
            for (_, instance), counts in zip(meshes, telling([names for names, _ in meshes]), strict=True)
            if counts
        )
        return Body(*whole.arrays()) if whole.instances else None

    def without_stand_ins(self, bodies: list[Body]) -> list[Body]:
        """The bodies that count. In `body_of_name`, the names of the others then lead to those."""
        if not bodies:
            raise UprightError(NOTHING_VISIBLE)
        leader = leaders(bodies)
        place = {index: new for new, index in enumerate(sorted(set(leader)))}
        self.body_of_name = {name: place[leader[index]] for name, index in self.body_of_name.items()}
        return [bodies[index] for index in place]

    def moves_by_root(self, moves: Moves, roots: Iterable[tuple[Any, str]]) -> dict[Any, Any]:
        """The move of each of the file's own top-level nodes, given as (key, name)."""
        if not self.options.each_object:
            return {key: moves[0] for key, _ in roots}
        found = self.body_of_name
        return {key: moves[found[name]] for key, name in roots if found.get(name) in moves}

    def in_file_coordinates(self, move: np.ndarray) -> np.ndarray:
        """A (4, 4) move in Blender's coordinates as one in the file's."""
        converted = np.eye(4)
        converted[:3, :3] = self.frame.T @ move[:3, :3] @ self.frame
        converted[:3, 3] = self.frame.T @ move[:3, 3] / self.unit
        return converted + 0.0  # no negative zeros


class ElementBudget:
    """A small file can ask for any amount of geometry, so it is counted before it is made."""

    def __init__(self) -> None:
        self._left, self._nodes = MAX_ELEMENTS, 0

    def spend(self, elements: int) -> None:
        self._left -= elements
        if self._left < 0:
            raise UprightError(TOO_LARGE)

    def visit(self, depth: int) -> None:
        """For each node of a scene whose nodes may use one another, and so multiply or form a loop."""
        self._nodes += 1
        if depth >= MAX_NESTING:
            raise UprightError(f"its objects form a loop, or are nested more than {MAX_NESTING} deep")
        if self._nodes > MAX_NODES:
            raise UprightError(f"shows more than {MAX_NODES:,} objects")


def require_unpacked_size(size: int, options: Options) -> None:
    if size > options.max_megabytes * 2**20:
        raise UprightError(f"unpacks to more than {options.max_megabytes:g} MB (--max-size raises that)")


def require_size(path: Path, options: Options) -> None:
    if path.stat().st_size > options.max_megabytes * 2**20:
        raise UprightError(
            f'"{path.name}" is larger than {options.max_megabytes:g} MB (--max-size raises that)'
        )


@contextmanager
def as_invalid(format_name: str) -> Iterator[None]:
    """Where a file's structure is used as it comes, a missing or wrong member shows as one of these."""
    try:
        yield
    except UprightError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise UprightError(f"is not a valid {format_name} file ({type(error).__name__}: {error})") from None
