"""What a run was asked to do. Plain values only, since they travel to the workers as JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


class UsageError(Exception):
    """The call is wrong, so no file can be processed."""


@dataclass(frozen=True)
class Options:
    up: str | None = None  # for formats with no convention of their own
    each_object: bool = False
    method: str = "best"
    model: str | None = None
    force: bool = False
    place: str = "auto"
    square_heading: bool = False
    apply_rotation: bool = False
    check: bool = False
    max_megabytes: float = 4096
    time_limit: float = 600
