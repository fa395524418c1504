"""From the surveys of one folder's files to a plan for each of their parts, and to report entries."""

from __future__ import annotations

import numpy as np

from ..core.decide import decide, rotation_to_z
from .options import Json
from .records import result_from_json

TURNED, NEEDS_TURNING, UPRIGHT, UNSURE, FAILED = (
    "turned",
    "needs turning",
    "already upright",
    "unsure",
    "failed",
)
_MOST_ALTERNATIVES = 5


def plan_pool(surveys: list[Json], force: bool) -> list[list[Json]]:
    """Whole files pool their evidence with each other; the objects of one file pool theirs."""
    plans: list[list[Json]] = [[] for _ in surveys]
    whole = [index for index, survey in enumerate(surveys) if len(survey["parts"]) == 1]
    for index, plan in zip(whole, _plan([surveys[index]["parts"][0] for index in whole], force), strict=True):
        plans[index] = [plan]
    return [own or _plan(survey["parts"], force) for own, survey in zip(plans, surveys, strict=True)]


def _plan(parts: list[Json], force: bool) -> list[Json]:
    results = [result_from_json(part["result"]) for part in parts if "result" in part]
    decisions = iter(decide(results, force=force) if results else [])
    plans = []
    for part in parts:
        if "error" in part:
            plans.append({"action": "failed", "reason": part["error"]})
            continue
        decision = next(decisions)
        alternatives = decision.alternatives[:_MOST_ALTERNATIVES]
        plans.append(
            {
                "action": decision.action,
                "reason": decision.reason,
                "up": decision.up.tolist(),
                "confidence": float(decision.confidence),
                "alternatives": [
                    {"up": item.up.tolist(), "score": float(item.score)} for item in alternatives
                ],
                "strays": part["strays"],
            }
        )
    return plans


def correct(plan: Json, up: np.ndarray) -> None:
    """Overrule the plan with the user's choice."""
    if plan["action"] != "failed":
        others = [item for item in plan["alternatives"] if not np.allclose(item["up"], up, atol=1e-6)]
        plan["alternatives"] = [{"up": up.tolist(), "score": 1.0}, *others]
        action = "keep" if np.allclose(up, (0, 0, 1), atol=1e-9) else "turn"
        plan.update(action=action, up=up.tolist(), confidence=1.0, reason="chosen in the corrections file")
        plan["corrected"] = True


def describe(survey: Json, plans: list[Json], finished: Json, check: bool) -> Json:
    """The part of a file's report entry that says what was found, in the file's own coordinates."""
    frame = np.array(survey["frame"])
    results = finished.get("parts") or [{} for _ in plans]
    objects = [_describe_part(*pair, frame, check) for pair in zip(plans, results, strict=True)]
    entry = {"up_axis": survey["up_axis"], "sha256": survey["sha256"]}
    if len(objects) == 1:
        return objects[0] | entry
    statuses = [item["status"] for item in objects]
    status = next((name for name in (TURNED, NEEDS_TURNING, UNSURE, UPRIGHT) if name in statuses), FAILED)
    return entry | {
        "status": status,
        "reason": ", ".join(f"{statuses.count(name)} {name}" for name in dict.fromkeys(statuses)),
        "confidence": min(item["confidence"] for item in objects if "confidence" in item),
        "objects": [
            {"name": part["name"]} | item for part, item in zip(survey["parts"], objects, strict=True)
        ],
    }


def _describe_part(plan: Json, result: Json, frame: np.ndarray, check: bool) -> Json:
    if plan["action"] == "failed":
        return {"status": FAILED, "reason": plan["reason"]}

    def pose(up: list[float]) -> Json:
        rotation = frame.T @ rotation_to_z(np.array(up)) @ frame
        return {"up": (frame.T @ up + 0.0).tolist(), "rotation": (rotation + 0.0).tolist()}

    status = {"turn": NEEDS_TURNING if check else TURNED, "keep": UPRIGHT, "unsure": UNSURE}[plan["action"]]
    entry = {"status": status, "reason": plan["reason"], "confidence": plan["confidence"]} | pose(plan["up"])
    if plan["action"] != "turn":
        entry["rotation"] = np.eye(3).tolist()
    elif "transform" in result:
        entry["rotation"] = [row[:3] for row in result["transform"][:3]]
    entry["alternatives"] = [pose(item["up"]) | {"score": item["score"]} for item in plan["alternatives"]]
    if plan.get("corrected"):
        entry["corrected"] = True
    return entry | result
