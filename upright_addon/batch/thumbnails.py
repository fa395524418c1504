"""Small grey pictures of a part in several poses, for the HTML report.

They are drawn from points spread over the surface, so meshes and clouds of any size cost the
same, and no GPU is needed.
"""

from __future__ import annotations

import base64
import struct
import zlib

import numpy as np

SIZE = 112
_SAMPLES = 60_000
_BACKGROUND = 15  # of 16 greys


def _camera(turn: float, pitch: float) -> np.ndarray:
    """Rows: right, up, and towards the viewer."""
    towards = np.array([np.sin(turn) * np.cos(pitch), -np.cos(turn) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.cos(turn), np.sin(turn), 0.0])
    return np.stack([right, np.cross(towards, right), towards])


_CAMERA = _camera(np.radians(32), np.radians(20))
_LIGHT = np.array([0.12, -0.5, 0.86])  # from above, so that what faces up is brightest


def thumbnails(vertices: np.ndarray, triangles: np.ndarray, rotations: list[np.ndarray]) -> list[str]:
    """One base64 PNG for each (3, 3) rotation."""
    points, normals = _sample(vertices, triangles)
    points = points - points.mean(axis=0)
    points = (points / (np.abs(points).max() or 1)).astype(np.float32).T
    return [_png(_draw(points, normals, rotation)) for rotation in rotations]


def _sample(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    if not len(triangles):
        return vertices[:: len(vertices) // _SAMPLES + 1], None
    random = np.random.default_rng(0)
    if len(triangles) > 10 * _SAMPLES:
        triangles = triangles[random.integers(len(triangles), size=10 * _SAMPLES)]
    first = vertices[triangles[:, 0]]
    along, across = vertices[triangles[:, 1]] - first, vertices[triangles[:, 2]] - first
    normals = np.cross(along, across)
    areas = np.linalg.norm(normals, axis=1)
    if not areas.sum() > 0:
        return first, None
    total = np.cumsum(areas)
    counts = np.diff(np.round(total / total[-1] * _SAMPLES), prepend=0).astype(int)
    # An even, low-discrepancy spread leaves far fewer holes than random points do.
    spread = np.arange(_SAMPLES)[:, None] * np.array([0.7548776662, 0.5698402910]) % 1
    spread = np.where(spread.sum(axis=1, keepdims=True) > 1, 1 - spread, spread)
    normals /= np.maximum(areas, 1e-300)[:, None]
    first, along, across, normals = (
        np.repeat(rows, counts, axis=0) for rows in (first, along, across, normals)
    )
    return first + spread[:, :1] * along + spread[:, 1:] * across, normals


def _draw(points: np.ndarray, normals: np.ndarray | None, rotation: np.ndarray) -> np.ndarray:
    x, y, nearness = (_CAMERA @ rotation).astype(np.float32) @ points
    floor = _floor(rotation.astype(np.float32) @ points)
    x, y = np.concatenate([x, floor[0]]), np.concatenate([y, floor[1]])
    scale = (SIZE - 4) / max(np.ptp(x), np.ptp(y), 1e-9)
    column = ((x - (x.max() + x.min()) / 2) * scale + SIZE / 2).astype(int)
    row = (((y.max() + y.min()) / 2 - y) * scale + SIZE / 2).astype(int)
    pixels, count = row * SIZE + column, len(nearness)

    nearness = (nearness - nearness.min()) / max(np.ptp(nearness), 1e-9)
    if normals is None:
        light = 0.8 - 0.7 * nearness
    else:
        facing = np.sign(normals @ (_CAMERA[2] @ rotation))
        light = 0.38 + 0.42 * facing * (normals @ (_LIGHT @ rotation)) + 0.1 * nearness
    order = np.argsort((nearness * 255).astype(np.uint8), kind="stable")
    pixels, grid = pixels[:count][order], pixels[count:]
    greys = (np.clip(light[order], 0, 0.8) * _BACKGROUND + 0.5).astype(np.uint8)
    image = np.full(SIZE * SIZE, _BACKGROUND, np.uint8)
    image[grid] = _BACKGROUND - 2
    if count < _SAMPLES // 4:  # fatter dots for a sparse cloud
        pixels, greys = (pixels[:, None] + [0, 1, SIZE, SIZE + 1]).ravel(), np.repeat(greys, 4)
    image[pixels] = greys  # the last, and so nearest, point of each pixel stays
    return image.reshape(SIZE, SIZE)


def _floor(points: np.ndarray) -> np.ndarray:
    """Points along a grid under the (3, n) `points`, as the camera sees them."""
    low, high = points.min(axis=1), points.max(axis=1)
    margin = 0.08 * (high - low).max()
    low[:2], high[:2] = low[:2] - margin, high[:2] + margin
    line, step = (values.ravel() for values in np.meshgrid(np.linspace(0, 1, 4), np.linspace(0, 1, 2 * SIZE)))
    grid = np.stack([np.concatenate([line, step]), np.concatenate([step, line]), np.zeros(2 * len(line))])
    return _CAMERA @ (low[:, None] + grid * (high - low)[:, None])


def _png(image: np.ndarray) -> str:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    lines = np.pad(image[:, ::2] << 4 | image[:, 1::2], ((0, 0), (1, 0)))  # four bits a pixel, no filter
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", SIZE, SIZE, 4, 0, 0, 0, 0))
    data = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(lines.tobytes())) + chunk(b"IEND")
    return base64.b64encode(data).decode()
