"""This module reads students' own due dates and excusals from Canvas's submissions.

A late status that a teacher has set by hand decides lateness in Canvas. The kit keeps the true
time of handing in, so it moves the student's due date until the two agree.
"""

from datetime import UTC, datetime, timedelta, tzinfo

from autograder.gradebook.lms_accommodations import LmsAccommodations, LmsEntry
from autograder.lms.systems.canvas import Canvas
from autograder.lms.systems.canvas.api import Json, parse_api_time

_DAY = timedelta(days=1)


def read_accommodations(details: Json, entries: list[Json], zone: tzinfo) -> LmsAccommodations:
    """Return what Canvas says today about each student. `zone` is the course's."""
    now, class_due = datetime.now(UTC), parse_api_time(details.get("due_at"))
    found = {}
    for entry in entries:
        student = str(entry["user_id"])
        due, reason = _find_due_date(entry, class_due, zone)
        found[student] = LmsEntry(
            row_id=student,
            changed_at=now,
            is_excused=bool(entry.get("excused")),
            gives_due=True,
            due=due if reason or due != class_due else None,
            due_reason=reason,
        )
    return LmsAccommodations(Canvas.name, found, is_live=True)


def _find_due_date(
    entry: Json, class_due: datetime | None, zone: tzinfo
) -> tuple[datetime | None, str]:
    """Return the date that makes the work as late as Canvas has it, and why if it was moved."""
    own = parse_api_time(entry["cached_due_date"]) if "cached_due_date" in entry else class_due
    due, status = own or class_due, entry.get("late_policy_status")
    if not (handed_in := parse_api_time(entry.get("submitted_at"))):
        return own, ""
    if entry.get("custom_grade_status_id"):
        cause = "Their work has a custom status"
    elif status == "late":
        cause = "Their lateness was set by hand"
        if late := timedelta(seconds=entry.get("seconds_late") or 0):
            # The kit counts calendar days, so whole days must stay whole across a clock change.
            start = handed_in if late % _DAY else handed_in.astimezone(zone)
            return (start - late).astimezone(UTC), _explain(cause)
    elif status:
        cause = f"Their work has the status {status.capitalize()}"
    elif not own:
        cause = "They have no due date"
    else:
        return own, ""
    return (handed_in, _explain(cause)) if due and handed_in > due else (own, "")


def _explain(cause: str) -> str:
    return f"{cause} in Canvas, so the due date counts as"
