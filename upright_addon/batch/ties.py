"""Finds the files that share a frame: by their names, their cameras, a description or the user's word."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.result import Upright
from ..core.roles import Role
from ..formats import ASSUMED_UP
from . import names, sequences
from .inputs import Source
from .journal import Journal
from .kinds import CAMERAS, COLMAP, SHAPES, Kind
from .landmarks import Landmarks
from .records import Json, from_json

SAME_WITHIN = 0.02  # of its size: how closely two exports of one model coincide
_SAME_SCALE = 0.05  # sizes that differ by more are in different units
_RICHEST_FORMATS = ("blend", "gltf", "usd", "fbx", "obj", "collada", "ply")  # by the materials that they hold
_MOST_FRAMES_COMPARED = 200
_MOST_IN_ONE_ASSET = 200  # files; a folder with more is no single asset's
# Two sets of cameras are in different frames if both mean ups are this long, and their product so small.
_AGREEING, _OTHER_FRAME = 0.8, 0.5


class Member:
    """A file that was surveyed with success."""

    def __init__(self, source: Source, survey: Json) -> None:
        self.source = source
        self.survey = survey

    @cached_property
    def landmarks(self) -> Landmarks:
        return from_json(self.survey["landmarks"])

    @cached_property
    def result(self) -> Upright | None:
        return from_json(self.survey["bodies"][0]["finding"]).result

    @cached_property
    def role(self) -> Role:
        return names.role_of_file(self.source.path)

    @property
    def axes(self) -> np.ndarray:
        """(3, 3) from its file's coordinates to Blender's."""
        return np.array(self.survey["frame"]) * self.survey["unit"]

    @property
    def is_whole(self) -> bool:
        """Whether it is one asset with a shape, and so can be compared with others."""
        return "landmarks" in self.survey

    def change_to(self, other: Member) -> np.ndarray | None:
        """If both are one model in one pose, the (3, 3) scale from its Blender coordinates to the other's."""
        ratio = other.landmarks.size / self.landmarks.size
        change = np.eye(3) * (1 if abs(ratio - 1) < _SAME_SCALE else ratio)
        return change if other.landmarks.mismatch(self.landmarks, change) < SAME_WITHIN else None


class Bond(IntEnum):
    """Why files are tied. Where ties meet, the judge of the first kind judges them all."""

    ROBOT = 0
    CAPTURE = 1
    ASKED = 2
    FRAMES = 3
    STAND_INS = 4
    FORMATS = 5


@dataclass
class Tie:
    bond: Bond
    members: list[Source]
    judge: Source | None  # the most telling member
    leave_because: str = ""
    camera_up: list[float] | None = None  # in the files' coordinates


class Ties:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def member(self, source: Source) -> Member | None:
        survey = self._journal.load("survey", source) or {"error": ""}
        return None if "error" in survey else Member(source, survey)

    def _members(self, sources: Iterable[Source]) -> list[Member]:
        return list(filter(None, map(self.member, sources)))

    def by_name(self, *, richest_first: bool = False) -> Iterator[Tie]:
        order = _by_richness if richest_first else _by_ease
        for sources in self._journal.sharing("asset"):
            if len(sources) <= _MOST_IN_ONE_ASSET:
                yield from _ties_of_one_name(sorted(self._members(sources), key=order))
        # "collision.obj" beside "model.obj" names no asset, but can only mean that one.
        for place in self._journal.places_with_unnamed():
            sources = self._journal.with_value("place", place, _MOST_IN_ONE_ASSET)
            roles = [names.role_of_file(source.path) for source in sources]
            has_own_visual = any(not role.asset and role.rank == (False, 0) for role in roles)
            if len({role.asset for role in roles}) == 2 and not has_own_visual:
                yield from _ties_of_one_name(sorted(self._members(sources), key=order))

    def by_number(self) -> Iterator[Tie]:
        for sources in self._journal.sharing("series"):
            sources.sort(key=lambda source: int(names.series_of(source.path)[1]))
            frames = [member for member in self._members(sources[:_MOST_FRAMES_COMPARED]) if member.is_whole]
            if len(frames) < 2 or frames[0].role.level != frames[-1].role.level:
                continue
            first = frames[0].source.path
            if sequences.are_frames(first, names.series_of(first)[1], [frame.landmarks for frame in frames]):
                judged = [(frame.source, frame.result) for frame in frames if frame.result]
                best = sequences.most_telling([result for _, result in judged]) if judged else None
                yield Tie(Bond.FRAMES, sources, None if best is None else judged[best][0])

    def by_cameras(self) -> Iterator[Tie]:
        reframed: list[Path] = []
        for sources in self._journal.captures():  # outer folders first
            members = self._members(sources)
            reframed += [m.source.path for m in members if m.survey.get("is_reframed")]
            origin = next((path for path in reframed if sources[0].path.is_relative_to(path.parent)), None)
            if origin and (colmap := [source for source in sources if source.kind in COLMAP]):
                yield Tie(Bond.CAPTURE, colmap, None, f"{origin.name} is derived from it as it is")
                members = [member for member in members if member.source.kind not in COLMAP]
            if tie := _tie_of_capture(members, sources):
                yield tie

    def of_robot(self, name: str, meshes: Sequence[Path], fixed_because: str) -> Tie:
        sources = list(filter(None, map(self._journal.source_at, meshes)))
        members = self._members(sources)
        if len(members) < len(meshes) or not all(member.is_whole for member in members):
            fixed_because = fixed_because or "not all of its meshes can be turned"
        elif any(member.survey["up_axis"] != "Z" for member in members):
            fixed_because = fixed_because or "simulators disagree on the up axis of its meshes' format"
        leave_because = fixed_because and f"{name} places it, and {fixed_because}"
        return Tie(Bond.ROBOT, sources, _judge(members), leave_because)

    def asked_for(self, sources: list[Source]) -> Tie:
        members = self._members(sources)
        return Tie(Bond.ASKED, sources, _judge(members), camera_up=_camera_up(members))


def _judge(members: Iterable[Member]) -> Source | None:
    """The finest visual mesh; among several, the one that is large and whose shape leaves least doubt."""

    def telling(member: Member) -> tuple[tuple[bool, int], float]:
        assert member.result
        return member.role.rank, -member.result.confidence * member.result.natural * member.landmarks.size

    best = min((member for member in members if member.is_whole and member.result), key=telling, default=None)
    return best.source if best else None


def _by_ease(member: Member) -> tuple[bool, bool, str]:
    """The formats that are quick to read and to turn come first."""
    source = member.source
    return source.format != "gltf", source.format not in ASSUMED_UP, source.path.suffix


def _by_richness(member: Member) -> int:
    return (*_RICHEST_FORMATS, member.source.format).index(member.source.format)


def _ties_of_one_name(members: list[Member]) -> Iterator[Tie]:
    """Exports of one model are tied if they coincide. Coarser levels and collision meshes follow them."""
    members = [member for member in members if member.source.kind == Kind.MODEL]
    best = min((member.role.rank for member in members), default=None)
    copies: list[list[Member]] = []
    for member in members:  # the judge is the first, so one pack is judged in one format
        if member.role.rank == best:
            alike = (
                same
                for same in copies
                if member.is_whole and same[0].is_whole and member.change_to(same[0]) is not None
            )
            if same := next(alike, None):
                same.append(member)
            else:
                copies.append([member])
    for same in copies:
        yield Tie(Bond.FORMATS, [member.source for member in same], same[0].source)
    for member in members:
        if member.role.rank != best or member.role.is_collision:  # the pieces of a collision shape too
            in_its_format = (
                same for same in copies if any(m.source.format == member.source.format for m in same)
            )
            followed = next(in_its_format, copies[0])[0]
            yield Tie(Bond.STAND_INS, [followed.source, member.source], followed.source)


def _tie_of_capture(members: list[Member], sources: list[Source]) -> Tie | None:
    scans = [member for member in members if member.source.kind in SHAPES]
    judge = _judge(scans)
    if not scans:
        return None
    cameras = [member for member in members if member.source.kind in CAMERAS]
    folder = (judge or scans[0].source).path.parent
    cameras.sort(key=lambda member: (member.source.path.parent != folder, member.source.kind not in COLMAP))
    cameras = [member for member in cameras if not _in_other_frames(member, cameras[0])]
    tied = [member.source for member in (*scans, *cameras)]
    usable = {member.source.key for member in members}
    for source in sources:
        is_lost = source.kind == Kind.UNREAD_CAMERAS or (
            source.kind != Kind.MODEL and source.key not in usable
        )
        if is_lost and not (source.kind in COLMAP and any(m.survey.get("is_reframed") for m in members)):
            return Tie(Bond.CAPTURE, tied, judge, f"{source.path.name} could not be turned with it")
    return Tie(Bond.CAPTURE, tied, judge, camera_up=_camera_up(cameras))


def _in_other_frames(one: Member, other: Member) -> bool:
    """Converters to transforms.json often stand the cameras up, and leave no note of it."""
    ups = np.array([one.survey["camera_up"], other.survey["camera_up"]])
    is_apart = one.source.path.parent != other.source.path.parent
    return is_apart and np.linalg.norm(ups, axis=1).min() > _AGREEING and ups[0] @ ups[1] < _OTHER_FRAME


def _camera_up(members: Iterable[Member]) -> list[float] | None:
    """A rig's frames may hang any way, so they count only where no pictures' poses do."""
    cameras = [member for member in members if "camera_up" in member.survey]
    pictures = (member for member in cameras if member.source.path.stem.lower() != "frames")
    return next((member.survey["camera_up"] for member in itertools.chain(pictures, cameras)), None)
