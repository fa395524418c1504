"""Times the command line: `uv run python benchmarks/library.py [--files 1000] [--largest 10000000]`.

Each run is a new process, with Python's bytecode cache warm as it is after a first use.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
SELF_CONTAINED = {".glb", ".obj", ".ply", ".stl"}
TRIANGLES = (200_000, 1_000_000, 3_000_000, 10_000_000)


@contextmanager
def scratch_with_bytecode_cache() -> Iterator[Path]:
    """A temporary folder. The processes that are started meanwhile keep their bytecode in it."""
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", os.path.join(temporary, "bytecode"))
        yield Path(temporary)


def run(*arguments: object) -> tuple[float, float, str]:
    """The command's seconds, the megabytes of its largest process, and its summary."""
    command = [sys.executable, "-m", "upright_addon", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        summary = process.stdout.read().decode().partition(".")[0]
        usage = os.wait4(process.pid, 0)[2]
    if not summary:
        sys.exit(f"failed: {' '.join(command)}")
    return (
        time.perf_counter() - start,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        summary,
    )


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def time_folder(models: list[Path], count: int, folder: Path, page: Path) -> None:
    def row(label: str, *arguments: object) -> float:
        seconds, megabytes, summary = run(*arguments)
        print(f"| {label} | {seconds:.1f} | {megabytes:.0f} | {summary} |", flush=True)
        return seconds

    library = folder / "library"
    library.mkdir()
    for index, model in zip(range(count), itertools.cycle(models)):
        shutil.copyfile(model, library / f"{index}{model.suffix}")
    run(models[0], "--check")  # fills the bytecode cache

    table("Run", "Seconds", "Largest process (MB)", "Result")
    cold = row("One file, cold", models[0], "-o", folder / "one")
    one, two = (
        row(f"{count:,} files, `--jobs {n}`", library, "-o", folder / f"j{n}", "-j", n) for n in (1, 2)
    )
    row("The same again, with nothing left to do", library, "-o", folder / "j2")
    row(
        f"{count:,} files, `--jobs 2`, HTML report", library, "-o", folder / "html", "-j", 2, "--report", page
    )

    rate_one, rate_two = ((count - 1) / (seconds - cold) for seconds in (one, two))
    print(f"\nAfter start-up: {rate_one:.1f} files a second with one worker, {rate_two:.1f} with two.")
    print(f"A million such files: {1e6 / (rate_two / 2) / 3600:.1f} core-hours.")


def time_large_files(largest: int, folder: Path) -> None:
    table("One file", "Seconds", "Largest process (MB)", "Seconds a million", "MB a million", "Result")
    for suffix, wanted in itertools.product((".ply", ".obj"), (n for n in TRIANGLES if n <= largest)):
        with tempfile.TemporaryDirectory(dir=folder) as own:
            path = Path(own, "chair" + suffix)
            count = write_fine_chair(path, wanted)
            seconds, megabytes, summary = run(path, "-o", Path(own, "out"))
        figures = (
            f"{seconds:.1f} | {megabytes:.0f} | {seconds / count * 1e6:.1f} | {megabytes / count * 1e6:.0f}"
        )
        kind = "Binary PLY" if suffix == ".ply" else "OBJ"
        print(f"| {kind}, {count / 1e6:.1f} million triangles | {figures} | {summary} |", flush=True)


def write_fine_chair(path: Path, wanted: int) -> int:
    """The example chair, tumbled, with each face cut into a grid. Returns the number of triangles.

    It is written face by face, since a child process inherits this one's peak memory.
    """
    import trimesh

    chair = trimesh.load_mesh(ROOT / "examples/chair.obj")
    faces = chair.apply_transform(trimesh.transformations.euler_matrix(2, 0.6, 0.3)).triangles
    cuts = int(np.ceil(np.sqrt(wanted / len(faces))))
    row, column = np.nonzero(np.add.outer(range(cuts + 1), range(cuts + 1)) <= cuts)
    weights = np.stack([cuts - row - column, row, column], axis=1) / cuts
    here = np.arange(len(row))
    below = here + cuts + 1 - row
    grid = np.concatenate(
        [
            np.stack([here, below, here + 1], axis=1)[row + column < cuts],
            np.stack([below, below + 1, here + 1], axis=1)[row + column < cuts - 1],
        ]
    )
    with path.open("wb") as file:
        if path.suffix == ".obj":
            for index, face in enumerate(faces):
                file.write(b"v %.6f %.6f %.6f\n" * len(row) % tuple((weights @ face).ravel().tolist()))
                file.write(
                    b"f %d %d %d\n" * len(grid) % tuple((grid + index * len(row) + 1).ravel().tolist())
                )
        else:
            file.write(b"ply\nformat binary_little_endian 1.0\nelement vertex %d\n" % (len(faces) * len(row)))
            file.write(b"property float x\nproperty float y\nproperty float z\n")
            file.write(
                b"element face %d\nproperty list int int vertex_indices\nend_header\n"
                % (len(faces) * len(grid))
            )
            for face in faces:
                file.write((weights @ face).astype("<f4").tobytes())
            for index in range(len(faces)):
                file.write(np.insert(grid + index * len(row), 0, 3, axis=1).astype("<i4").tobytes())
    return len(faces) * len(grid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--files", type=int, default=300, help="size of the folder (default: %(default)s)")
    add("--models", type=Path, default=ROOT / "examples", help="repeated to fill the folder")
    add("--largest", type=int, default=0, metavar="TRIANGLES", help="also time single files up to this size")
    arguments = parser.parse_args()
    models = sorted(
        path for path in arguments.models.resolve().rglob("*") if path.suffix.lower() in SELF_CONTAINED
    )
    if not models or arguments.files < 10:
        parser.error("needs some models, and a folder of at least 10 files")

    with scratch_with_bytecode_cache() as folder:
        time_folder(models, arguments.files, folder, folder / "report.html")
        if arguments.largest:
            time_large_files(arguments.largest, folder)


if __name__ == "__main__":
    main()
