"""Train a model on folders of upright meshes."""

from __future__ import annotations

import argparse
from pathlib import Path

from upright_addon.core import model_file

from . import fit_best, fit_paper
from .corpus import read_folder
from .curriculum import GENERATED_SHAPES
from .parallel import CACHE


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.train", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="your own upright models, the corpus, or both")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("-o", "--output", type=Path, help="the model file to write (.npz)")
    target.add_argument("--bundle", action="store_true", help="replace the add-on's own model")
    parser.add_argument("--method", choices=("best", "paper"), default="best")
    parser.add_argument("--cache", type=Path, default=CACHE, help="default: %(default)s")
    parser.add_argument(
        "--generated",
        type=int,
        default=GENERATED_SHAPES,
        metavar="N",
        help='shapes to generate for "best", beside yours (default: %(default)s)',
    )
    args = parser.parse_args(argv)

    output = args.output or model_file.bundled_path(args.method)
    if output.suffix.lower() != ".npz" or not output.parent.is_dir():
        parser.error(f"{output} must be a .npz file in a folder that exists")
    entries = []
    for folder in args.folders:
        found = [entry for entry in read_folder(folder) if entry.split == "train"]
        if not found:
            parser.error(f"{folder} holds no OBJ, STL, PLY or glTF models to train on")
        entries += found
    if args.method == "best":
        arrays = fit_best.fit(entries, args.cache, args.generated)
    else:
        arrays = fit_paper.fit(entries, args.cache)
    model_file.save(output, args.method, arrays)
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
