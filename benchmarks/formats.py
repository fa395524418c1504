"""Times each format and option on a small and a large file: `uv run python -m benchmarks.formats`.

Each run is a new process of the command line, on a tumbled chair.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from .library import run, scratch_with_bytecode_cache, table, write_fine_chair

SMALL, CAMERAS = 10_000, 300
OPTIONS = ("--face-front", "--prepare", "--report", "--asset-library")


def write_las(mesh: Any, path: Path) -> None:
    import laspy

    cloud = laspy.create()
    cloud.header.scales = np.full(3, 1e-4)
    cloud.xyz = mesh.triangles_center
    cloud.write(path)


def write_pcd(mesh: Any, path: Path) -> None:
    from pypcd4 import PointCloud

    PointCloud.from_xyz_points(mesh.triangles_center).save(path)


def write_splat(mesh: Any, path: Path) -> None:
    splats = np.zeros(len(mesh.faces), [("at", "<f4", 3), ("size", "<f4", 3), ("bytes", "u1", 8)])
    splats["at"], splats["size"], splats["bytes"] = mesh.triangles_center, 0.002, [255] * 5 + [128] * 3
    splats.tofile(path)


def write_colmap(mesh: Any, folder: Path) -> None:
    folder.mkdir()
    (folder / "cameras.txt").write_text("1 PINHOLE 640 480 500 500 320 240\n", "ascii")
    turns = np.random.default_rng(0).normal(size=(CAMERAS, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    images = (
        f"{n} {w} {x} {y} {z} 0 0 3 1 {n}.jpg\n{'1.5 2.5 -1 ' * 1000}\n"
        for n, (w, x, y, z) in enumerate(turns)
    )
    (folder / "images.txt").write_text("".join(images), "ascii")
    numbered = np.column_stack([np.arange(len(mesh.faces)), mesh.triangles_center])
    np.savetxt(folder / "points3D.txt", numbered, "%d %.6f %.6f %.6f 10 20 30 0.5 1 0")


def write_with_trimesh(mesh: Any, path: Path) -> None:
    mesh.export(path)


WRITERS: dict[str, Callable[[Any, Path], None]] = {
    **dict.fromkeys(("glb", "stl", "off", "3mf", "dae"), write_with_trimesh),
    "xyz": lambda mesh, path: np.savetxt(path, mesh.triangles_center, "%.6f"),
    "pcd": write_pcd,
    "las": write_las,
    "laz": write_las,
    "splat": write_splat,
    "colmap": write_colmap,
}


def write_all(folder: Path, count: int) -> None:
    import trimesh

    folder.mkdir()
    write_fine_chair(folder / "chair.ply", count)
    mesh = trimesh.load_mesh(folder / "chair.ply", process=False)
    for suffix, write in WRITERS.items():
        write(mesh, folder / f"chair.{suffix}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--large", type=int, default=1_000_000, help="triangles or points (default: %(default)s)"
    )
    counts = SMALL, parser.parse_args().large
    with scratch_with_bytecode_cache() as folder:
        with ProcessPoolExecutor(1) as apart:  # a child process inherits this one's peak memory
            list(apart.map(write_all, [folder / str(count) for count in counts], counts))
        table("File", *(f"{count:,} (s)" for count in counts), "Largest process (MB)", "Result")
        for suffix, *options in [*zip(WRITERS), *(("glb", option) for option in OPTIONS)]:
            page = [folder / "report.html"] if options == ["--report"] else []
            _, small, large = (  # the first fills the bytecode cache
                run(
                    folder / str(count) / f"chair.{suffix}",
                    "-o",
                    tempfile.mkdtemp(dir=folder),
                    *options,
                    *page,
                )
                for count in (SMALL, *counts)
            )
            name = " ".join([suffix, *options])
            print(f"| {name} | {small[0]:.1f} | {large[0]:.1f} | {large[1]:.0f} | {large[2]} |", flush=True)


if __name__ == "__main__":
    main()
