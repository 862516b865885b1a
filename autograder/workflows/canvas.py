"""This module pulls a class's work from Canvas and grades it, and pushes the marks back.

A push sends only what Canvas does not have, so it can always be repeated.
"""

import hashlib
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook.assignments import find_warnings, read_api_url, save_api_url
from autograder.gradebook.database import lock_course
from autograder.gradebook.manual_marks import read_ticks
from autograder.gradebook.student_grade import StudentGrade
from autograder.grading.batch import Workers
from autograder.lms.archive import SizeLimits
from autograder.lms.filling import scale_score
from autograder.lms.systems.canvas.api import CanvasAssignment, Json, fetch_work, parse_api_time
from autograder.reports.feedback import render_feedback_page
from autograder.reports.terminal import summarise_by_student
from autograder.workflows.grade import OnProgress, Summary, grade_download
from autograder.workflows.refreshing import refresh_for_export

_THEIR_PENALTY = (
    "Canvas has its own late policy, so marks go without our penalty. Canvas does not know of "
    "extensions that were granted with `autograder extend`."
)
_UNEQUAL = (
    "Not sent: their group's members are due different marks. In Canvas, tick "
    "'Assign grades to each student individually'."
)
# Canvas keeps the only record of what was sent. Rewording the comment would send every page again.
_COMMENT_START = "Your feedback on {} is attached "


@dataclass(frozen=True)
class Change:
    """A change holds what one student is to be sent: a grade, a feedback page or an excusal."""

    row: StudentGrade
    entry: Json  # their submission, as Canvas has it
    grade: float | None = None
    page: str = ""
    excuses: bool = False

    def __str__(self) -> str:
        entered = _read_entered_score(self.entry)
        old = "nothing" if entered is None else f"{entered:g}"
        parts = [f"{old} -> {self.grade:g}"] if self.grade is not None else []
        if self.page:
            parts.append("feedback")
        if self.excuses:
            parts.append("excused")
        return f"{self.row.label}: {', '.join(parts)}"


@dataclass
class PushPlan:
    """A plan lists all that a push would do."""

    title: str
    is_hidden: bool  # until the instructor posts the grades
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def open_assignment(assignment: Assignment, url: str | None) -> CanvasAssignment:
    """Return the Canvas assignment at this address, or else the one that was last pulled from."""
    if not (url := url or read_api_url(assignment)):
        raise UserError(
            f"Give the address of {assignment.name}'s assignment in Canvas, after its name."
        )
    return CanvasAssignment(url)


def pull_and_grade(
    assignment: Assignment, canvas: CanvasAssignment, workers: Workers, on_progress: OnProgress
) -> Summary:
    """Fetch the class's work, and grade it as a download.

    Nothing is stored until every file has arrived, so a fault on the way costs no mark.
    """
    limits = SizeLimits.from_settings(assignment.course.settings)
    with lock_course(assignment.course), tempfile.TemporaryDirectory() as folder:
        download, due = fetch_work(canvas, Path(folder), limits, on_progress)
        summary = grade_download(assignment, download, workers, due, on_progress)
        save_api_url(assignment, canvas.url)
    return summary


def plan_push(assignment: Assignment, canvas: CanvasAssignment) -> PushPlan:
    """Compare the gradebook with Canvas, and return what would change. Nothing is sent."""
    with lock_course(assignment.course):
        rows, _ = refresh_for_export(assignment)
    details = canvas.fetch_details()
    entries = {str(each.get("user_id")): each for each in canvas.fetch_submissions()}
    if details.get("grading_type") in ("pass_fail", "not_graded"):
        raise UserError(f"'{details['name']}' takes no points. Set its grade to Points in Canvas.")
    plan = PushPlan(details["name"], is_hidden=bool(details.get("post_manually")))
    plan.warnings += find_warnings(assignment)
    if any(row.late_penalty for row in rows) and _has_late_policy(canvas, entries):
        rows = [replace(row, late_penalty=0, days_late=0) for row in rows]
        plan.warnings.append(_THEIR_PENALTY)
    maximum = details.get("points_possible")
    wanted, warnings = _list_wanted_changes(assignment, rows, entries, maximum)
    if not details.get("grade_group_students_individually"):
        wanted = _apply_group_rule(wanted, list(entries.values()), warnings)
    plan.changes = [new for change in wanted if (new := _drop_already_sent(assignment, change))]
    plan.changes.sort(key=lambda change: change.excuses)  # a group's grade would clear an excusal
    plan.warnings += summarise_by_student(warnings)
    return plan


def send_changes(
    assignment: Assignment, canvas: CanvasAssignment, changes: list[Change], on_progress: OnProgress
) -> None:
    """Send each student's mark and comment in one request, so that they get both or neither."""
    for done, change in enumerate(changes, 1):
        user = change.entry["user_id"]
        fields: dict[str, Json] = {}
        if change.excuses:
            fields["submission"] = {"excuse": True}
        elif change.grade is not None:
            fields["submission"] = {"posted_grade": f"{change.grade:.2f}"}
        if change.page:
            content = change.page.encode(errors="replace")
            file = canvas.upload(user, f"{assignment.name}-feedback.html", content)
            comment = _make_comment(assignment, change.page)
            fields["comment"] = {"text_comment": comment, "file_ids": [file]}
        canvas.update(user, **fields)
        on_progress(done, len(changes))


def _has_late_policy(canvas: CanvasAssignment, entries: dict[str, Json]) -> bool:
    """Return whether Canvas deducts late penalties of its own."""
    has_deducted = any(each.get("points_deducted") for each in entries.values())
    return has_deducted or canvas.deducts_for_lateness()


def _list_wanted_changes(
    assignment: Assignment,
    rows: list[StudentGrade],
    entries: dict[str, Json],
    maximum: float | None,
) -> tuple[list[Change], list[tuple[StudentGrade, str]]]:
    """Return what Canvas should hold for each student, and any warnings about them."""
    wanted, warnings = [], []
    ticks = read_ticks(assignment, rows)
    for row in rows:
        ids = (row.lms_id, row.student_id, *row.aliases)
        entry = next(filter(None, map(entries.get, ids)), None)
        if row.status == "missing" or (row.status == "excused" and not entry):
            continue
        if entry and row.status == "excused":
            wanted.append(Change(row, entry, excuses=not entry.get("excused")))
        elif (reason := _find_reason_to_hold(row, entry)) or not entry:
            warnings.append((row, f"Not sent: {reason}"))
        else:
            grade, cut = scale_score(row.score or 0, row.max_score, maximum)
            warnings += [(row, each) for each in [*row.review_flags, cut.capitalize()] if each]
            page = render_feedback_page(assignment, row, ticks) if row.report else ""
            wanted.append(Change(row, entry, grade, page))
    return wanted, warnings


def _find_reason_to_hold(row: StudentGrade, entry: Json | None) -> str:
    """Return why a student's mark must not be sent, or "" if it may be."""
    if not entry:
        return "Canvas has no student with this id in the assignment."
    if entry.get("excused"):
        return "Canvas has them as excused."
    if row.status == "needs_marking":
        return "some answers are still unmarked."
    if row.score is None or not row.max_score:
        return f"there is no score ({row.status.replace('_', ' ')})."
    times = [row.timing.handed_in, *(each.time for each in row.attempts.arrived)]
    theirs, ours = parse_api_time(entry.get("submitted_at")), max(filter(None, times), default=None)
    return "Canvas has newer work. Pull again." if theirs and ours and theirs > ours else ""


def _apply_group_rule(
    wanted: list[Change], entries: list[Json], warnings: list[tuple[StudentGrade, str]]
) -> list[Change]:
    """Return the changes, less those of any group whose members are due different grades.

    Canvas gives one member's grade to the whole group.
    """
    by_user = {change.entry["user_id"]: change for change in wanted}
    groups = defaultdict(list)
    for entry in entries:
        if group := (entry.get("group") or {}).get("id"):
            groups[group].append(entry)
    for members in groups.values():
        changes = [by_user.pop(each["user_id"], None) for each in members]
        for change in _select_group_changes(changes, warnings):
            by_user[change.entry["user_id"]] = change
    return list(by_user.values())


def _select_group_changes(
    changes: list[Change | None], warnings: list[tuple[StudentGrade, str]]
) -> list[Change]:
    """Return the changes that one group can be sent. None is a member who is due nothing."""
    excused = [each for each in changes if each and each.row.status == "excused"]
    graded = [each for each in filter(None, changes) if each not in excused]
    if None in changes or len({each.grade for each in graded}) > 1:
        warnings.extend((each.row, _UNEQUAL) for each in graded)
        return excused
    # A new grade for the group clears its members' excusals, so those are sent again.
    is_cleared = any(each.grade != _read_entered_score(each.entry) for each in graded)
    return graded + [replace(each, excuses=each.excuses or is_cleared) for each in excused]


def _drop_already_sent(assignment: Assignment, change: Change) -> Change | None:
    """Return the parts of a change that Canvas does not have yet, or None if it has them all."""
    comments = [each.get("comment", "") for each in change.entry.get("submission_comments") or ()]
    ours = [text for text in comments if text.startswith(_COMMENT_START.format(assignment.name))]
    new = replace(
        change,
        grade=None if change.grade == _read_entered_score(change.entry) else change.grade,
        page="" if ours[-1:] == [_make_comment(assignment, change.page)] else change.page,
    )
    return new if new.grade is not None or new.page or new.excuses else None


def _make_comment(assignment: Assignment, page: str) -> str:
    """Return the comment that goes with a page. Its digest tells a later push what was sent."""
    version = hashlib.sha256(page.encode(errors="replace")).hexdigest()[:8]
    start = _COMMENT_START.format(assignment.name)
    return f"{start}(version {version}). Open it in a browser."


def _read_entered_score(entry: Json) -> float | None:
    """Return the score before Canvas's own late penalty."""
    score: float | None = entry.get("entered_score", entry.get("score"))
    return score
