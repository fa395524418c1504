"""Times the command line on a library: `uv run python benchmarks/library.py [--files 1000]`."""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SELF_CONTAINED = {".glb", ".obj", ".ply", ".stl"}


def timed(label: str, *arguments: object) -> float:
    """Run the command, print a table row, and return its seconds."""
    command = [sys.executable, "-m", "upright_addon", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        summary = process.stdout.read().decode().partition(".")[0]
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    if not summary:
        sys.exit(f"failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"| {label} | {seconds:.1f} | {megabytes:.0f} | {summary} |", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=300, help="size of the folder (default: %(default)s)")
    parser.add_argument("--models", type=Path, default=ROOT / "examples", help="repeated to fill the folder")
    arguments = parser.parse_args()
    count = arguments.files
    models = sorted(path for path in arguments.models.rglob("*") if path.suffix.lower() in SELF_CONTAINED)
    if not models or count < 10:
        parser.error("needs some models, and a folder of at least 10 files")

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        library, page = folder / "library", folder / "report.html"
        library.mkdir()
        for index, model in zip(range(count), itertools.cycle(models)):
            shutil.copyfile(model, library / f"{index}{model.suffix}")

        print("| Run | Seconds | Largest process, MB | Result |\n|---|---|---|---|")
        cold = timed("One file, cold", models[0].resolve(), "-o", folder / "one")
        one, two = (
            timed(f"{count} files, --jobs {n}", library, "-o", folder / f"j{n}", "-j", n) for n in (1, 2)
        )
        timed("The same again, with nothing left to do", library, "-o", folder / "j2")
        timed(
            f"{count} files, --jobs 2, HTML report", library, "-o", folder / "html", "-j", 2, "--report", page
        )
        kilobytes = page.stat().st_size / count / 1000

    rate_one, rate_two = ((count - 1) / (seconds - cold) for seconds in (one, two))
    print(f"\nAfter start-up: {rate_one:.1f} files a second with one worker, {rate_two:.1f} with two.")
    print(f"Two workers against one: {rate_two / rate_one:.2f} times ({one / two:.2f} with start-up).")
    print(f"The HTML report takes {kilobytes:.1f} kB a file.")
    print(f"A million such files: {1e6 / (rate_two / 2) / 3600:.0f} core-hours.")


if __name__ == "__main__":
    main()
