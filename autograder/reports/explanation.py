"""This module explains to the instructor how one student's mark in one assignment came about."""

from datetime import tzinfo

from autograder.course.assignment import Assignment
from autograder.gradebook.deadlines import format_time
from autograder.gradebook.manual_marks import read_marks
from autograder.gradebook.mark_history import MarkEntry
from autograder.gradebook.student_grade import PartGrade, StudentGrade
from autograder.reports.attempt_list import Section, explain_choice


def explain_grade(assignment: Assignment, row: StudentGrade) -> list[Section]:
    """Return the explanation as titled lists of lines. The first title gives the mark."""
    name = assignment.name
    score = "no score" if row.score is None else f"{row.score:g} of {row.max_score:g}"
    results = row.report.exercises if row.report else []
    findings = {each.name: " + ".join(each.mistakes) or each.status for each in results}
    is_graded = row.report or row.score is not None
    width = max([26, *(len(item.name) + 2 for item in row.items)])
    parts = [f"{i.name:{width}}{_explain_part(i, findings.get(i.name))}" for i in row.items]
    return [
        (
            f"{row.label} in {name}: {score} ({row.status.replace('_', ' ')})",
            _explain_origin(assignment, row),
        ),
        ("Parts", parts if is_graded else []),
        ("Time", _explain_timing(row)),
        ("Needs a look", row.review_flags),
        ("History of manual marks", _explain_history(assignment, row) if row.has_work else []),
        ("No longer counted", row.history),
    ]


def _explain_origin(assignment: Assignment, row: StudentGrade) -> list[str]:
    origin = row.origin
    if not row.report:
        if row.score is None:
            return []
        return ["nbgrader graded this, and kept no more than its marks."]
    source = f", from {origin.source}" if origin.source else ""
    lines = [f"The file graded was {row.report.path}{source}."]
    if (count := len(row.attempts.arrived)) > 1 and row.attempts.counted:
        number = row.attempts.number(row.attempts.counted)
        is_own = row.attempts.graded_as(row.attempts.counted).key == row.attempts.counted
        lines.append(
            f"It {'is' if is_own else 'stands in for'} attempt {number} of {count}, "
            f"{explain_choice(assignment, row.attempts)}."
        )
    if origin.group:
        lines.append(f"It is the work of the group {origin.group}.")
    lines += [f"They have also had the id {alias}." for alias in row.aliases]
    return lines + row.report.notes


def _explain_history(assignment: Assignment, row: StudentGrade) -> list[str]:
    """Return a line for each change to a manual mark or comment, part by part and oldest first."""
    with read_marks(assignment) as marks:
        owners = {row.student_id, *(item.marked_as for item in row.items)}
        ids = [id_ for id_, (student, _) in marks.submissions().items() if student in owners]
        answers = marks.answers_to(list(assignment.outline.parts), ids)
    givers = {item.name: item.marked_as for item in row.items}
    lines = []
    for answer in (a for a in answers if a.student_id in (row.student_id, givers[a.part])):
        counting = answer.history.find(answer.seen.digests)
        for entry in answer.history.entries:
            given = entry.given.describe()
            what = f"was given {given}" if given else "had its mark removed"
            if entry.ticked_texts:
                what += f" (ticked: {'; '.join(entry.ticked_texts)})"
            state = "It counts." if given and entry is counting else ""
            if not entry.digests.matches(answer.seen.digests):
                state = "That was for other work, and no longer counts."
            source = _explain_source(entry, assignment.course.settings.zone)
            lines.append(f"{answer.part} {what} {source}. {state}".strip())
    return lines


def _explain_source(entry: MarkEntry, zone: tzinfo) -> str:
    """Say who made a change, and when."""
    time = format_time(entry.time.astimezone(zone))
    who = f"by {entry.marker} " if entry.marker else ""
    under = f", under the id {entry.former_id}" if entry.former_id else ""
    if entry.cause == "page":
        return f"{who}at {time}{under}"
    if entry.cause == "rubric":
        return f"at {time}, as the rubric had changed{under}"
    return f"{who or 'outside the marking page '}before {time}{under}"


def _explain_part(item: PartGrade, finding: str | None) -> str:
    clauses = []
    if item.auto_score is not None:
        why = f" ({finding.replace('_', ' ')})" if finding else ""
        clauses.append(f"{item.auto_score:g} from the grader{why}")
    if item.by_marker:
        manual = (item.score or 0) - item.extra_credit
        shared = f", given to {item.marked_as} for the group" if item.marked_as else ""
        clauses.append(f"{'overruled with ' if clauses else ''}{manual:g} from a marker{shared}")
    if item.extra_credit:
        clauses.append(f"{item.extra_credit:g} extra credit")
    if item.awaits_marker:
        clauses.append("awaits a marker")
    if item.comment:
        clauses.append(f'comment: "{item.comment}"')
    score = "-" if item.score is None else f"{item.score:g}"
    return f"{score:>5} / {item.max_score:g}  {'; '.join(clauses)}"


def _explain_timing(row: StudentGrade) -> list[str]:
    timing = row.timing
    lines = [f"It was due at {format_time(timing.due)}." if timing.due else "There is no due date."]
    if timing.handed_in:
        lines.append(f"It came in at {format_time(timing.handed_in)}.")
    if row.flagged_late:
        lines.append("The LMS calls it late, but nothing is deducted.")
    lines += timing.reasons
    if row.late_penalty:
        lines.append(
            f"The penalty is {row.late_penalty:g} point{'' if row.late_penalty == 1 else 's'}."
        )
    if timing.slip_days_left is not None:
        lines.append(f"Slip days left after this lesson: {timing.slip_days_left}.")
    return lines
