"""Run the tests on each supported Blender, with the Python and the numpy that it ships.

Further arguments go to pytest. Each version gets an environment of about 1 GB under `.cache/matrix`.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tomllib

from .build_extension import ROOT

# Blender: (Python, bpy, numpy)
MATRIX = {
    "4.2": ("3.11", "4.2.23", "1.24.3"),
    "4.5": ("3.11", "4.5.18", "1.26.4"),
    "5.2": ("3.13", "5.2.6", "2.3.4"),
    "5.3": ("3.13", "5.3.1", "2.3.4"),
}


def passes(blender: str, pytest_arguments: list[str]) -> bool:
    python, bpy, numpy = MATRIX[blender]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    # Unpinned, so that each tool comes in a version that goes with this numpy.
    tools = [requirement.partition("==")[0] for requirement in project["dependency-groups"]["dev"]]
    folder = ROOT / ".cache" / "matrix" / blender
    uv = ["uv", "--no-config", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", python, str(folder)], check=True)
    packages = [f"bpy=={bpy}", f"numpy=={numpy}", *tools, "--editable", str(ROOT)]
    subprocess.run([*uv, "pip", "install", "--python", str(folder), *packages], check=True)
    pytest = [
        *uv,
        "run",
        "--no-project",
        "--python",
        str(folder),
        "python",
        "-m",
        "pytest",
        *pytest_arguments,
    ]
    return subprocess.run(pytest, cwd=ROOT).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.test_matrix", description=__doc__)
    parser.add_argument(
        "--blender", action="append", choices=MATRIX, help="only this version; may be repeated"
    )
    args, pytest_arguments = parser.parse_known_args()
    outcomes = {blender: passes(blender, pytest_arguments) for blender in args.blender or MATRIX}
    for blender, passed in outcomes.items():
        print(f"Blender {blender}: {'passed' if passed else 'FAILED'}")
    return not all(outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
