"""`autograder canvas push`: marks and feedback to Canvas, sending only what it does not have."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field, replace

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.database import locked
from autograder.gradebook.lessons import doubts_about
from autograder.gradebook.marks import ticked
from autograder.gradebook.rows import Standing
from autograder.integrations.canvas_api import CanvasAssignment, Json
from autograder.integrations.lms.sheets import scaled
from autograder.reports.feedback import feedback_page
from autograder.reports.terminal import about_students
from autograder.workflows.canvas_pull import moment
from autograder.workflows.export import refreshed
from autograder.workflows.grade import OnProgress

_THEIR_PENALTY = (
    "Canvas has its own late policy, so marks go without our penalty. Canvas does not know of "
    "extensions that were granted with `autograder extend`."
)
_UNEQUAL = (
    "Not sent: their group's members are due different marks. In Canvas, tick "
    "'Assign grades to each student individually'."
)


@dataclass(frozen=True)
class Delivery:
    """What one student is to be sent."""

    row: Standing
    entry: Json  # their submission, as Canvas has it
    grade: float | None = None
    page: str = ""
    excuses: bool = False

    def __str__(self) -> str:
        old = "nothing" if _entered(self.entry) is None else f"{_entered(self.entry):g}"
        parts = [f"{old} -> {self.grade:g}"] if self.grade is not None else []
        parts += ["feedback"] * bool(self.page) + ["excused"] * self.excuses
        return f"{self.row.label}: {', '.join(parts)}"


@dataclass
class Push:
    """All that a push would do."""

    title: str
    is_hidden: bool  # until the instructor posts the grades
    changes: list[Delivery] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan(course: Course, lesson: str, canvas: CanvasAssignment) -> Push:
    """Compare the gradebook with Canvas. Nothing is sent."""
    with locked(course):
        rows, _ = refreshed(course, lesson)
    details, entries = canvas.details(), {str(e.get("user_id")): e for e in canvas.submissions()}
    if details.get("grading_type") in ("pass_fail", "not_graded"):
        raise UserError(f"'{details['name']}' takes no points. Set its grade to Points in Canvas.")
    found = Push(
        details["name"], bool(details.get("post_manually")), [], doubts_about(course, lesson)
    )
    if any(row.late_penalty for row in rows) and _deducts_too(canvas, entries):
        rows = [replace(row, late_penalty=0, days_late=0) for row in rows]
        found.warnings.append(_THEIR_PENALTY)
    wanted, remarks = _wanted(course, lesson, rows, entries, details.get("points_possible"))
    if not details.get("grade_group_students_individually"):
        wanted = _as_groups(wanted, list(entries.values()), remarks)
    found.changes = list(filter(None, (_what_is_new(lesson, change) for change in wanted)))
    found.changes.sort(key=lambda change: change.excuses)  # a group's grade would clear an excusal
    found.warnings += about_students(remarks)
    return found


def push(
    lesson: str, canvas: CanvasAssignment, changes: list[Delivery], on_progress: OnProgress
) -> None:
    """A student's mark and comment go in one request, so that they get both or neither."""
    for done, change in enumerate(changes, 1):
        user, fields = change.entry["user_id"], dict[str, Json]()
        if change.excuses:
            fields["submission"] = {"excuse": True}
        elif change.grade is not None:
            fields["submission"] = {"posted_grade": f"{change.grade:.2f}"}
        if change.page:
            content = change.page.encode(errors="replace")
            file = canvas.upload(user, f"{lesson}-feedback.html", content)
            fields["comment"] = {"text_comment": _comment(lesson, change.page), "file_ids": [file]}
        canvas.update(user, **fields)
        on_progress(done, len(changes))


def _deducts_too(canvas: CanvasAssignment, entries: dict[str, Json]) -> bool:
    has_deducted = any(each.get("points_deducted") for each in entries.values())
    return has_deducted or canvas.deducts_for_lateness()


def _wanted(
    course: Course, lesson: str, rows: list[Standing], entries: dict[str, Json], top: float | None
) -> tuple[list[Delivery], list[tuple[Standing, str]]]:
    """What Canvas should hold for each student, and what to say about any of them."""
    wanted, remarks, ticks = [], [], ticked(course, lesson, rows)
    for row in rows:
        ids = (row.lms_id, row.student_id, *row.aliases)
        entry = next(filter(None, map(entries.get, ids)), None)
        if row.status == "missing" or (row.status == "excused" and not entry):
            continue
        if entry and row.status == "excused":
            wanted.append(Delivery(row, entry, excuses=not entry.get("excused")))
        elif (reason := _held_back(row, entry)) or not entry:
            remarks.append((row, f"Not sent: {reason}"))
        else:
            grade, cut = scaled(row.score or 0, row.max_score, top)
            remarks += [(row, each) for each in [*row.attention, cut.capitalize()] if each]
            page = feedback_page(course, lesson, row, ticks) if row.report else ""
            wanted.append(Delivery(row, entry, grade, page))
    return wanted, remarks


def _held_back(row: Standing, entry: Json | None) -> str:
    if not entry:
        return "Canvas has no student with this id in the assignment."
    if entry.get("excused"):
        return "Canvas has them as excused."
    if row.status == "needs_marking":
        return "some answers are still unmarked."
    if row.score is None or not row.max_score:
        return f"there is no score ({row.status.replace('_', ' ')})."
    theirs, ours = moment(entry.get("submitted_at")), row.timing.handed_in
    return "Canvas has newer work. Pull again." if theirs and ours and theirs > ours else ""


def _as_groups(
    wanted: list[Delivery], entries: list[Json], remarks: list[tuple[Standing, str]]
) -> list[Delivery]:
    """Canvas gives one member's grade to the whole group, so all must be due the same."""
    by_user = {change.entry["user_id"]: change for change in wanted}
    groups = defaultdict(list)
    for entry in entries:
        if group := (entry.get("group") or {}).get("id"):
            groups[group].append(entry)
    for members in groups.values():
        changes = [by_user.pop(each["user_id"], None) for each in members]
        by_user |= {each.entry["user_id"]: each for each in _for_group(changes, remarks)}
    return list(by_user.values())


def _for_group(
    changes: list[Delivery | None], remarks: list[tuple[Standing, str]]
) -> list[Delivery]:
    """None stands for a member who is to be sent nothing."""
    excused = [each for each in changes if each and each.row.status == "excused"]
    graded = [each for each in filter(None, changes) if each not in excused]
    if None in changes or len({each.grade for each in graded}) > 1:
        remarks.extend((each.row, _UNEQUAL) for each in graded)
        return excused
    return graded + _excused_again(excused, graded)


def _excused_again(excused: list[Delivery], graded: list[Delivery]) -> list[Delivery]:
    is_cleared = any(each.grade != _entered(each.entry) for each in graded)
    return [replace(each, excuses=each.excuses or is_cleared) for each in excused]


def _what_is_new(lesson: str, change: Delivery) -> Delivery | None:
    """Canvas itself is the record of what has been sent, so a push can always be repeated."""
    said = [each.get("comment", "") for each in change.entry.get("submission_comments") or ()]
    ours = [text for text in said if text.startswith(_comment(lesson, "").partition("(")[0])]
    new = replace(
        change,
        grade=None if change.grade == _entered(change.entry) else change.grade,
        page="" if ours[-1:] == [_comment(lesson, change.page)] else change.page,
    )
    return new if new.grade is not None or new.page or new.excuses else None


def _comment(lesson: str, page: str) -> str:
    version = hashlib.sha256(page.encode(errors="replace")).hexdigest()[:8]
    return f"Your feedback on {lesson} is attached (version {version}). Open it in a browser."


def _entered(entry: Json) -> float | None:
    """The score before Canvas's own late penalty."""
    score: float | None = entry.get("entered_score", entry.get("score"))
    return score
