"""Times the command line against a trimesh script: `uv run python -m benchmarks.cold_start FOLDER`.

FOLDER holds real GLB files, of which the first 30 are used. Both load each, pose it and write it. Each run is
a new process with one worker, and with Python's bytecode cache warm as it is after a first use.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from .library import ROOT, scratch_with_bytecode_cache

FILES = 30
COPIES = 20  # of the folder, for the comparison of one worker with two

# The likeliest stable pose, with the centroid as the centre of mass, since few real meshes are closed.
TRIMESH_SCRIPT = """
import sys
from pathlib import Path
import trimesh

models, output = map(Path, sys.argv[1:])
output.mkdir()
for path in sorted(models.iterdir()):
    scene = trimesh.load_scene(path)
    mesh = scene.to_mesh()
    poses, _ = trimesh.poses.compute_stable_poses(mesh, center_mass=mesh.centroid)
    scene.apply_transform(poses[0]).export(output / path.name)
"""


def timed(*arguments: object) -> tuple[float, float]:
    """Seconds on the clock and of the processor, with all child processes."""
    start, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, check=True, capture_output=True)
    after = os.times()
    return time.perf_counter() - start, sum(after[2:4]) - sum(before[2:4])


def compare(label: str, folders: list[Path], output: Path) -> None:
    ours, theirs = [], []
    for folder in folders:  # in turns, so that both meet the same load
        ours.append(timed("-m", "upright_addon", folder, "-o", output / "ours", "--jobs", 1))
        theirs.append(timed("-c", TRIMESH_SCRIPT, folder, output / "theirs"))
        shutil.rmtree(output)
    cells = []
    for clock in (0, 1):
        us, them = (statistics.median(times[clock] for times in side) for side in (ours, theirs))
        cells += [f"{us:.2f}", f"{them:.2f}", f"{them / us:.1f}"]
    if label:
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def compare_workers(models: Path, library: Path, output: Path) -> None:
    for copy in range(COPIES):
        shutil.copytree(models, library / str(copy))
    one, two = (
        timed("-m", "upright_addon", library, "-o", output / jobs, "--jobs", jobs)[0] for jobs in "12"
    )
    print(
        f"\n{COPIES * FILES} files: {one:.1f} s with one worker, {two:.1f} s with two: {one / two:.2f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    arguments = parser.parse_args()
    models = sorted(arguments.folder.rglob("*.glb"))[:FILES]
    if len(models) < FILES:
        parser.error(f"needs {FILES} GLB files")

    with scratch_with_bytecode_cache() as folder:
        for index, model in enumerate(models):
            for place in (folder / "all", folder / str(index)):
                place.mkdir(exist_ok=True)
                shutil.copyfile(model, place / f"{index} {model.name}")
        singles = [folder / str(index * FILES // arguments.repeats) for index in range(arguments.repeats)]
        compare("", singles[:1], folder / "out")  # fills the bytecode cache
        print("| Work | Ours (s) | trimesh (s) | Ratio | Ours (CPU s) | trimesh (CPU s) | Ratio |")
        print("|---" * 7 + "|")
        compare("One GLB from a cold start", singles, folder / "out")
        compare(f"A folder of {FILES} GLBs", [folder / "all"] * -(-arguments.repeats // 3), folder / "out")
        compare_workers(folder / "all", folder / "library", folder / "out")


if __name__ == "__main__":
    main()
