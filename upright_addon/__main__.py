"""Runs the command line: `python -m upright_addon`, or `blender -b --python __main__.py -- ARGUMENTS`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path


def _load_package() -> str:
    """Run as a file, this module has no package, so it loads the one that it lies in."""
    name = "upright_addon"
    spec = importlib.util.spec_from_file_location(name, Path(__file__).resolve().with_name("__init__.py"))
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return name


def _arguments() -> list[str]:
    if "bpy" not in sys.modules:
        return sys.argv[1:]
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []  # the rest are Blender's


if __name__ == "__main__":
    arguments = _arguments()
    package = __package__ or _load_package()
    if arguments[:1] == ["--serve-as-worker"]:
        importlib.import_module(".batch.serve", package).serve(Path(arguments[1]))
    sys.exit(importlib.import_module(".batch.cli", package).main(arguments))
