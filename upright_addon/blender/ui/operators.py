"""The Auto Upright operator."""

# Blender declares properties as annotations that are calls.
# mypy: disable-error-code="valid-type"

import time
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ...blas import one_blas_thread
from ...core.options import Status
from ...errors import ModelFileError
from . import records
from .settings import (
    METHODS,
    PRESS,
    Turning,
    draw_options,
    face_front_property,
    front_property,
    grouping_property,
)
from .viewport import NAVIGATION, redraw, targets

QUICK_SECONDS = 0.3  # a job that takes no longer shows no progress
SLICE_SECONDS = 0.1  # of work between two looks at the keyboard
MAX_WARNINGS = 10


class Pressing:
    """Runs a subclass's `job` with a progress bar, and lists what became of each asset."""

    # Not remembered, since what suited one selection could tear the next one apart.
    grouping: grouping_property(options={"SKIP_SAVE"})
    method: EnumProperty(name="Method", description="How the upright is found", items=METHODS)
    turn_unsure: BoolProperty(
        name="Turn Unsure Too", description="Give doubtful models the best guess instead of leaving them"
    )
    front: front_property()
    done = ""  # what a report says of every asset

    def execute(self: Any, context: Any) -> set[Any]:
        self._job: Any = None
        return self._work(context, float("inf"))

    def invoke(self: Any, context: Any, event: Any) -> set[Any]:
        self._job = None
        self.take_from_panel(context.window_manager.auto_upright, "grouping")
        result = self._work(context, float("inf") if bpy.app.background else QUICK_SECONDS)
        if result == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
            context.window_manager.progress_begin(0, 1)
            self._show_progress(context)
        return result

    def modal(self: Any, context: Any, event: Any) -> set[Any]:
        if event.type == "ESC" or context.mode != "OBJECT":  # another window may have changed the mode
            self.cancel(context)
            self.report({"INFO"}, "Cancelled; nothing was moved")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The view may move, but an edit now would pull the scene from under the job.
            return {"PASS_THROUGH"} if event.type in NAVIGATION else {"RUNNING_MODAL"}
        result = {"CANCELLED"}
        try:
            result = self._work(context, SLICE_SECONDS)
        finally:
            if result == {"RUNNING_MODAL"}:
                self._show_progress(context)
            else:
                self.cancel(context)
        return result

    def cancel(self: Any, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        context.window_manager.progress_end()
        if context.workspace:  # there is none when Blender cancels it to quit or to open a file
            context.workspace.status_text_set(None)
        if self._job:
            self._job.close()
        self._job = None

    @one_blas_thread()
    def _work(self: Any, context: Any, seconds: float) -> set[Any]:
        """Start or go on with the job for about this long."""
        deadline = time.monotonic() + seconds
        try:
            if self._job is None:
                last = records.last_run(context)
                previous = (records.load(last), last.state) if last else ((), "")
                self._job = self.job(context, *previous)
            job = self._job
            while job.pending:
                job.step()
                if job.pending and time.monotonic() > deadline and job.pause():
                    return {"RUNNING_MODAL"}
            outcomes = job.finish()
        except ModelFileError as error:
            self._job = None
            self.report({"ERROR"}, f"Nothing was moved: {error}")
            return {"CANCELLED"}

        self._job = None  # Blender keeps the operator for redo, and the job holds all the geometry
        if not outcomes:
            self.report({"WARNING"}, "The selected models are no longer in the scene")
            return {"CANCELLED"}
        records.store(context.scene.auto_upright, outcomes, self.method, job.state())
        self._report(context.scene.auto_upright)
        redraw(context)
        return {"FINISHED"}

    def _show_progress(self: Any, context: Any) -> None:
        task, done, total = self._job.progress

        def draw(header: Any, _context: Any) -> None:
            row = header.layout.row()
            row.ui_units_x = 16
            row.progress(factor=done / total, text=f"{self.bl_label}: {task.lower()} {done} of {total}")
            header.layout.label(text="Cancel", icon="EVENT_ESC")

        context.window_manager.progress_update(done / total)
        context.workspace.status_text_set(draw)

    def _report(self: Any, run: Any) -> None:
        results = list(run.results)
        troubled = [result for result in results if self.needs_a_look(result)]
        if len(results) == 1:
            self.report({"WARNING" if troubled else "INFO"}, _sentence(results[0]))
            return
        for result in troubled[:MAX_WARNINGS]:
            self.report({"WARNING"}, _sentence(result))
        joined = [result.parts for result in results if result.parts > 1]
        grouping = f" ({sum(joined)} parts taken as {len(joined)})" if joined else ""
        self.report(
            {"WARNING" if troubled else "INFO"}, f"{len(results)} models{self.done}: {run.summary}{grouping}"
        )

    def needs_a_look(self, result: Any) -> bool:
        return result.status == Status.SKIPPED or (result.status == Status.TURNED and bool(result.note))


class OBJECT_OT_auto_upright(Pressing, Turning, bpy.types.Operator):
    """Stand the selected models upright, judging by their shape"""

    bl_idname = PRESS
    bl_label = "Auto Upright"

    face_front: face_front_property()
    check_only: BoolProperty(
        name="Check Only", description="List what would be turned, and move nothing", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return (
            "List which of the selected models need turning, and move nothing"
            if properties.check_only
            else ""
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "grouping")
        draw_options(layout, self)
        layout.prop(self, "check_only")

    def job(self, context: Any, *previous: Any) -> Any:
        from ..scene.job import Job

        names = ("grouping", "turn_unsure", "check_only", "face_front", "front")
        flags = {name: getattr(self, name) for name in names}
        return Job(targets(context), self.options_for(context, self.method, **flags), *previous)


def _sentence(result: Any) -> str:
    parts = f" ({result.parts} parts as one)" if result.parts > 1 else ""
    status = "already upright" if result.status == Status.UPRIGHT else records.LABELS[result.status].lower()
    confidence = f", confidence {result.confidence:.0%}" if records.has_confidence(result) else ""
    note = f": {result.note}" if result.note else ""
    return f'"{result.label}"{parts} {status}{confidence}{note}'
