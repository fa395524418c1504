"""Build and validate the extension's zip, with the tool that Blender ships."""

from __future__ import annotations

import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parent.parent


def build(output_folder: Path) -> Path:
    import bpy  # noqa: F401  (puts Blender's own add-ons on the path)

    extensions = find_spec("bl_pkg")
    assert extensions and extensions.origin
    tool = [sys.executable, str(Path(extensions.origin).parent / "cli" / "blender_ext.py")]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    output_folder.mkdir(parents=True, exist_ok=True)
    archive = output_folder / f"{manifest['id']}-{manifest['version']}.zip"
    subprocess.run([*tool, "build", "--source-dir", str(ROOT), "--output-filepath", str(archive)], check=True)
    subprocess.run([*tool, "validate", str(archive)], check=True)
    return archive


if __name__ == "__main__":
    print(build(ROOT / "dist"))
