"""What the first pass settles and costs at each threshold, on the authors that each member left out."""

from __future__ import annotations

import argparse
import math
from functools import partial
from pathlib import Path
from unittest.mock import patch

from upright_addon.core.best import glance

from .cases import Case
from .evaluation.decisions import alone
from .evaluation.figures import calibration_error, table
from .evaluation.held_out import left_out_by
from .evaluation.trials import Trial, trial
from .parallel import in_workers


def glanced(case: Case, model: Path, settled_below: float) -> tuple[Trial, bool]:
    """Its trial, and whether the first axes settled it. A threshold of 0 gives the full analysis."""
    lead = glance.CLEAR_LEAD if settled_below else math.inf
    with (
        patch.multiple(glance, SETTLED_BELOW=settled_below, CLEAR_LEAD=lead),
        patch.object(glance, "Scored", wraps=glance.Scored) as scored,
    ):
        found = trial(case, "best", model)
    return found, any(len(call.args[1]) < len(call.args[0].frames) for call in scored.call_args_list)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.compare_glance", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("members", type=Path, help="the folder that `train --held-out` wrote")
    parser.add_argument("thresholds", nargs="*", type=float, default=[glance.SETTLED_BELOW])
    args = parser.parse_args(argv)
    rows = []
    for threshold in (0, *args.thresholds):
        found = [
            outcome
            for path, unseen in left_out_by(args.members, args.corpus)
            for outcome in in_workers(
                partial(glanced, model=path, settled_below=threshold),
                [Case(entry) for entry in unseen if entry.kind != "none"],
            )
        ]
        trials, settled = zip(*found, strict=True)
        turned, _, fixed, *_ = alone(trials)
        shares = sum(settled) / len(found), sum(t.right_within() for t in trials) / len(found), turned, fixed
        rows.append(
            (threshold, *(f"{100 * share:.2f}" for share in shares), f"{calibration_error(trials):.3f}")
        )
    print(
        table(("Threshold", "Settled", "Right", "Upright: turned", "Lying: fixed", "Calibration error"), rows)
    )


if __name__ == "__main__":
    main()
