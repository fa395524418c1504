"""Changing numbers in a text file while every other byte stays."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from ...errors import UprightError

BYTE_ORDER_MARK = "\ufeff"
_WORD = re.compile(r"([^\s\\#\ufeff]+)")


def open_text(path: Path, mode: str = "r") -> IO[str]:
    """Any bytes and line ends that are read this way are written back the same."""
    return open(path, mode, encoding="utf-8", errors="surrogateescape", newline="")


def require_text(head: bytes, format_name: str) -> None:
    if head[:2] in (b"\xff\xfe", b"\xfe\xff"):
        raise UprightError("is saved as UTF-16 text; save it as UTF-8")
    if b"\0" in head:
        raise UprightError(f"is not {format_name} file: it holds binary data of another kind")


def bad_line(number: int, line: str, expected: str) -> UprightError:
    hint = " (numbers need a decimal point, not a comma)" if re.search(r"\d,\d", line) else ""
    return UprightError(f"line {number} should hold {expected}{hint}: {line.strip()[:80]!r}")


def normal_of(words: Sequence[str]) -> tuple[float, float, float]:
    """Zero, and so left as it is, where the exporter wrote none or nonsense such as 1.#QNAN."""
    try:
        x, y, z = map(float, words)
    except ValueError:
        return 0.0, 0.0, 0.0
    return x, y, z


def rounded(values: np.ndarray, move: np.ndarray) -> np.ndarray:
    """Drop the digits that only the arithmetic made; a quarter turn keeps all that the file had."""
    finite = values[np.isfinite(values).all(axis=1)]
    if not finite.any():
        return values
    size = np.ptp(finite, axis=0).max() or np.abs(finite).max()
    digits = 14 if np.isin(move[:3, :3], (-1, 0, 1)).all() else 9
    decimals = digits - int(np.ceil(np.log10(size)))
    return np.round(values, min(decimals, 100)) + 0.0


def rows(values: np.ndarray) -> Iterator[list[float]]:
    """The rows as Python numbers, without making them all at once."""
    for start in range(0, len(values), 10_000):
        yield from values[start : start + 10_000].tolist()


def with_numbers(line: str, places: Iterable[int], values: Sequence[float]) -> str:
    """`line` with the words at `places` replaced."""
    pieces = _WORD.split(line)
    for place, value in zip(places, values, strict=True):
        pieces[2 * place + 1] = f"{value:.15g}"
    return "".join(pieces)
