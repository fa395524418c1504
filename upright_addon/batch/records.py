"""Findings and plans as JSON, the form in which they cross between processes and rest in the journal."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np

from ..core.hints import Hints
from ..core.options import Status
from ..core.plan import Finding, Plan
from ..core.result import Candidate, Upright
from .landmarks import Landmarks

Json = dict[str, Any]

_KINDS = {kind.__name__: kind for kind in (Candidate, Finding, Hints, Landmarks, Plan, Upright)}


def to_json(value: Any) -> Any:
    """One of `_KINDS`, field by field. Whatever JSON lacks is an object that names its kind."""
    if type(value) in _KINDS.values():
        # An empty array is its field's default, and most of a candidate's are empty.
        members = {name: to_json(item) for name, item in vars(value).items() if getattr(item, "size", 1)}
        return {"kind": type(value).__name__, "members": members}
    if isinstance(value, np.ndarray):
        # Spelling out the numbers, and reading them, took a quarter of the first process's time.
        return {"kind": "array", "shape": value.shape, "type": value.dtype.str, "hex": value.tobytes().hex()}
    if isinstance(value, Status):
        return {"kind": "Status", "name": value.name}
    if isinstance(value, tuple):
        return [to_json(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_json(record: Any) -> Any:
    """The inverse of `to_json`."""
    if isinstance(record, list):
        return tuple(map(from_json, record))
    if not isinstance(record, dict):
        return record
    if record["kind"] == "array":
        return np.frombuffer(bytearray.fromhex(record["hex"]), record["type"]).reshape(record["shape"])
    if record["kind"] == "Status":
        return Status[record["name"]]
    return _KINDS[record["kind"]](**{name: from_json(value) for name, value in record["members"].items()})


def pack_indices(indices: np.ndarray) -> str:
    """For strays, which may be millions."""
    mask = np.bincount(indices.astype(int)) > 0
    return base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()


def unpack_indices(text: str) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)))
