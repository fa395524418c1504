"""The work on one file, done inside a worker. Requests and answers are JSON.

`survey` finds which ways could be up. Once the first process has weighed the files of a folder
together, `finish` turns or copies the file into a staging folder, and draws it.
"""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..analysis import analyse
from ..core.body import without_strays
from ..core.options import Status
from ..core.placement import planned_motion
from ..core.plan import Finding, Plan
from ..core.vectors import AXES
from ..errors import ModelFileError, UprightError
from ..formats.document import Document, Moves, NeedsBlenderError
from .disk import why_not_written
from .inputs import stamp
from .kinds import CAMERAS
from .landmarks import Landmarks
from .records import Json, from_json, pack_indices, to_json, unpack_indices
from .staging import stage_asset, stage_copy, stage_turned, staged_path
from .task import Task


def perform(request: Json, scratch: Path) -> Json:
    """Never raises: what was found before a failure is answered along with the "error"."""
    task = Task(request, scratch)
    answer: Json = {}
    steps = {"survey": _survey, "finish": _finish, "arrays": _arrays}
    if task.source.kind in CAMERAS:
        steps = {"survey": _survey_cameras, "finish": _finish_cameras}
    try:
        steps[request["task"]](task, answer)
    except NeedsBlenderError:
        return {"needs_blender": True}
    except ModelFileError as error:
        answer["fatal"] = str(error)
    except MemoryError:
        answer["error"] = "there is not enough memory for it"
    except Exception as error:
        is_explained = isinstance(error, UprightError | OSError)
        cause = str(error) if is_explained else f"could not be processed ({type(error).__name__}: {error})"
        answer["error"] = (
            request.get("staging") and why_not_written(error, Path(request["output"]))
        ) or cause
    return answer


def _arrays(task: Task, answer: Json) -> None:
    document = task.open()
    body, frame = document.bodies[0], document.frame * document.unit
    np.savez(
        task.request["target"],
        vertices=body.vertices,
        triangles=body.triangles,
        origin=body.origin,
        frame=frame,
    )


def _survey(task: Task, answer: Json) -> None:
    read_at = stamp(task.source.path)
    document = task.open()
    answer |= _identity(task, read_at, document.companions.files, document.companions.missing)
    answer |= {"warnings": document.warnings, "needs_blender": task.with_blender}
    answer |= {"up_axis": document.up, "frame": document.frame.tolist(), "unit": document.unit}
    findings = [_finding(document, index) for index in range(len(document.bodies))]
    first = document.bodies[0]
    # One that is too thin to be judged can still follow another file.
    can_follow = len(findings) == 1 and len(first.vertices) and np.isfinite(first.vertices).all()
    if all(finding.error for finding in findings) and not can_follow:
        raise UprightError(findings[0].error)
    answer["bodies"] = [
        {"name": body.name} | _packed(finding)
        for body, finding in zip(document.bodies, findings, strict=True)
    ]
    if can_follow:
        answer["landmarks"] = to_json(Landmarks.of(first, unpack_indices(answer["bodies"][0]["strays"])))
    answer["is_kept"] = task.keep(document, read_at)


def _survey_cameras(task: Task, answer: Json) -> None:
    read_at = stamp(task.source.path)
    cameras = task.open_cameras()
    answer |= _identity(task, read_at, cameras.companions.files, [])
    answer |= {"camera_up": cameras.mean_up.tolist(), "is_reframed": cameras.is_reframed}
    answer["unscalable"] = cameras.unscalable
    answer |= {"warnings": cameras.companions.warnings, "bodies": []}


def _identity(task: Task, read_at: str, found: dict[Path, None], missing: list[Path]) -> Json:
    """What tells whether the file, or one that it refers to, has changed."""
    path = task.source.path
    companions = [other for other in found if other != path]
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    stamps = {str(other): stamp(other) for other in (*companions, *missing)} | {str(path): read_at}
    return {"sha256": sha256, "stamps": stamps, "companions": list(map(str, companions))}


def _finding(document: Document, index: int) -> Finding:
    body, options = document.bodies[index], document.options
    try:
        finding = Finding.of(
            body, analyse(body.vertices, body.triangles, options.method, options.model), options
        )
    except UprightError as error:
        return Finding(error=str(error))
    return replace(finding, chosen_up=AXES[0]) if document.is_picked(index) else finding


def _packed(finding: Finding) -> Json:
    strays = np.empty(0, int)
    if finding.result:
        strays, finding = (
            finding.result.strays,
            replace(finding, result=replace(finding.result, strays=strays)),
        )
    return {"finding": to_json(finding), "strays": pack_indices(strays)}


def _finish(task: Task, answer: Json) -> None:
    request = task.request
    plans = [from_json(plan) for plan in request["plans"]]
    document, moves = task.take_kept(), {}
    is_asset = request.get("catalog") is not None
    if request["draw"] or is_asset or any(plan.moves for plan in plans):
        document = document or task.open()
        task.require_unchanged()
        moves = _place_and_draw(document, plans, request, answer)
        answer["warnings"] = document.warnings
    if request["staging"]:
        if document and is_asset:
            staged = stage_asset(task, document, plans, moves)
        else:
            staged = stage_turned(task, document, moves) if document and moves else stage_copy(task)
        task.require_unchanged()
        answer["staged"] = str(staged)


def _finish_cameras(task: Task, answer: Json) -> None:
    target = staged_path(task)
    task.open_cameras().write(np.array(task.request["transform"]), target)
    task.require_unchanged()
    answer["staged"] = str(target)


def _place_and_draw(document: Document, plans: list[Plan], request: Json, answer: Json) -> Moves:
    moves = {}
    answer["bodies"] = [{} for _ in plans]
    for index, (body, plan, outcome) in enumerate(zip(document.bodies, plans, answer["bodies"], strict=True)):
        if plan.status == Status.SKIPPED:
            continue
        strays = unpack_indices(request["strays"][index])
        if plan.moves:
            motion = _motion(document, index, plan, strays, request)
            try:
                document.try_move(index, motion)
            except UprightError as error:
                outcome["refusal"] = str(error)
            else:
                outcome["transform"] = document.in_file_coordinates(motion).tolist()
                if document.applies_transforms or not np.allclose(motion, np.eye(4), rtol=0, atol=1e-12):
                    moves[index] = motion
        if request["draw"]:
            from .preview import preview_of

            outcome["preview"] = preview_of(body, strays)
    if len(plans) == 1 and "refusal" in answer["bodies"][0]:
        raise UprightError(answer["bodies"][0]["refusal"])
    return moves


def _motion(document: Document, index: int, plan: Plan, strays: np.ndarray, request: Json) -> np.ndarray:
    """In Blender's coordinates. A file that follows another is given its "transform", in its own."""
    if request["transform"]:
        axes = np.eye(4)
        axes[:3, :3] = document.frame * document.unit
        return axes @ request["transform"] @ np.linalg.inv(axes)
    body = document.bodies[index]
    resting = without_strays(body.vertices, strays)
    if request["extremes"]:  # of the other parts, which must not sink through the floor either
        resting = np.concatenate([resting, request["extremes"]])
    options = document.options
    if options.size:
        options = replace(options, size=options.size / document.metres)
    is_held = partial(document.is_held, index)
    return planned_motion(plan, body, options, resting, is_held, among_others=len(document.bodies) > 1)
