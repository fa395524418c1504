"""Accuracy on scans and point clouds: validation models spoiled in ways that training did not use."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from upright_addon.core.decide import decide, rotation_to_z

from ..cases import Case
from ..corpus import Entry
from ..forms import NO_TRIANGLES
from ..meshes import Mesh
from .figures import accuracy, calibration_error, share, table
from .trials import Trial, run

UPRIGHT_NET_CLASSES = "bed bench bottle bowl car chair cone cup lamp monitor sofa stool table toilet vase"
_UNSEEN_SEED = 2_000_000


@dataclass(frozen=True)
class _Cloud(Entry):
    points: bytes = b""

    def mesh(self) -> Mesh:
        return np.frombuffer(self.points).reshape(-1, 3), NO_TRIANGLES


def scan_tables(entries: list[Entry], folder: Path, model: Path | None, most: int) -> str:
    standing = [entry for entry in entries if entry.kind == "standing"]
    standing = standing[:: max(round(len(standing) / most), 1)]
    rooms, lands = (
        [Entry(f"{family}/{_UNSEEN_SEED + n}", None) for n in range(most // 5)]
        for family in ("room", "terrain")
    )
    inputs = {
        "Clean": (standing, "clean"),
        "With 12 specks": (standing, "test specks"),
        "Lumpy, noisy, with holes": (standing, "test lumpy"),
        "Scanned on a patch of ground": (standing, "test ground"),
        "30,000 noisy points": (standing, "test cloud"),
        "Generated rooms, as meshes": (rooms, "clean"),
        "Generated rooms, as points": (rooms, "test cloud"),
        "Generated terrain": (lands, "clean"),
        "Real scans of statues": (
            [e for e in entries if e.name.startswith("threedscans/") and e.kind != "none"],
            "clean",
        ),
    }
    if (archive := folder / "modelnet40-points.npz").is_file():
        with np.load(archive) as stored:
            rows = zip(stored["name"], stored["category"], stored["points"].astype(float), strict=True)
            clouds: list[Entry] = [
                _Cloud(str(name), None, group=str(kind), points=p.tobytes()) for name, kind, p in rows
            ]
        inputs["ModelNet40 clouds, all 40 classes"] = (clouds, "clean")
    trials = {
        name: run([Case(e, form) for e in chosen], "best", model)
        for name, (chosen, form) in inputs.items()
        if chosen
    }
    if everything := trials.get("ModelNet40 clouds, all 40 classes"):
        trials["... Upright-Net's 15"] = [
            t for t in everything if t.case.entry.group in UPRIGHT_NET_CLASSES.split()
        ]

    header = (
        "Input",
        "Models",
        "Right",
        "Median tilt of those (degrees)",
        "Level to 0.5 degrees",
        "Calibration error",
    )
    levelled = share(_levelled(trial, seed) for seed, trial in enumerate(trials["Lumpy, noisy, with holes"]))
    return table(header, [(name, *_row(found)) for name, found in trials.items()]) + (
        f"\nLumpy models that lean by 3 to 30 degrees, within 2 degrees of level afterwards: {levelled}\n"
    )


def _row(trials: list[Trial]) -> tuple[object, ...]:
    tilts = [trial.degrees_off for trial in trials if trial.right_within()]
    level = 100 * np.mean([trial.degrees_off <= 0.5 for trial in trials])
    return (
        len(trials),
        accuracy(trials),
        f"{np.median(tilts):.2f}",
        f"{level:.1f}",
        f"{calibration_error(trials):.3f}",
    )


def _levelled(trial: Trial, seed: int) -> bool:
    random = np.random.default_rng(seed)
    lean, heading = np.radians(random.uniform(3, 30)), random.uniform(0, 2 * np.pi)
    up = np.array([np.sin(lean) * np.cos(heading), np.sin(lean) * np.sin(heading), np.cos(lean)])
    if not trial.result:
        return False
    decision = decide([trial.result.turned(rotation_to_z(up).T)])[0]
    return decision.action == "turn" and decision.up @ up > np.cos(np.radians(2))
