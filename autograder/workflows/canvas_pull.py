"""`autograder canvas pull`: an assignment's work from Canvas, graded as a download would be."""

import tempfile
from datetime import datetime
from pathlib import Path

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.database import locked
from autograder.gradebook.lessons import canvas_url, save_canvas_url
from autograder.grading.batch import Workers
from autograder.integrations.canvas_api import CanvasAssignment, Json
from autograder.integrations.lms.archive import File, SizeLimits, stored_file
from autograder.integrations.lms.downloads import Attempt, Download, Submission, unzipped
from autograder.workflows.grade import OnProgress, Summary, grade_download


def assignment_for(course: Course, lesson: str, url: str | None) -> CanvasAssignment:
    """The assignment at this address, or else the one that the lesson was last pulled from."""
    if not (url := url or canvas_url(course, lesson)):
        raise UserError(f"Give the address of {lesson}'s assignment in Canvas, after its name.")
    return CanvasAssignment(url)


def pull(
    course: Course, lesson: str, canvas: CanvasAssignment, workers: Workers, on_progress: OnProgress
) -> Summary:
    """Nothing is stored until every file has arrived, so a fault on the way costs no mark."""
    limits = SizeLimits(course.settings.file_bytes, course.settings.archive_bytes)
    with locked(course), tempfile.TemporaryDirectory() as folder:
        details, entries = canvas.details(), canvas.submissions()
        if not all(each.get("user_id") for each in entries):
            raise UserError("Canvas hides who is who in this assignment. Grade its download.")
        files = _fetch(canvas, entries, Path(folder), limits, on_progress)
        due = moment(details.get("due_at"))
        download = _download(details["name"], entries, files, limits, due)
        summary = grade_download(course, lesson, download, workers, due, on_progress)
        save_canvas_url(course, lesson, canvas.url)
    return summary


def moment(text: str | None) -> datetime | None:
    """One of the API's times."""
    return datetime.fromisoformat(text) if text else None


def name_of(entry: Json) -> str:
    """The student's name in a submission, surname first."""
    user = entry.get("user") or {}
    return str(user.get("sortable_name") or user.get("name") or "")


def _fetch(
    canvas: CanvasAssignment,
    entries: list[Json],
    folder: Path,
    limits: SizeLimits,
    on_progress: OnProgress,
) -> dict[int, File]:
    """Each attachment by its id. A group's members share theirs."""
    owned = {a["id"]: (each, a) for each in entries for a in each.get("attachments") or ()}
    files = {}
    for done, (id_, (entry, attachment)) in enumerate(owned.items(), 1):
        path, name, size = folder / str(done), attachment["display_name"], attachment.get("size", 0)
        if size <= limits.file_bytes:  # a larger one is refused when it is read
            canvas.download(attachment["url"], path)
            size = path.stat().st_size
        address = f"{entry['user_id']}_{id_}_{name}"
        files[id_] = stored_file(path, name.replace("/", "_"), size, limits, address)
        on_progress(done, len(owned))
    return files


def _download(
    title: str,
    entries: list[Json],
    files: dict[int, File],
    limits: SizeLimits,
    due: datetime | None,
) -> Download:
    by_id = {str(each["user_id"]): each for each in entries}
    own = {id_: moment(each.get("cached_due_date")) for id_, each in by_id.items()}
    return Download(
        "Canvas",
        f"'{title}'",
        [
            _submission(id_, each, files, limits)
            for id_, each in sorted(by_id.items())
            if each.get("submitted_at")
        ],
        roll={id_: name_of(each) for id_, each in by_id.items()},
        due_dates={id_: None if date == due else date for id_, date in own.items()},
        excusals={id_: bool(each.get("excused")) for id_, each in by_id.items()},
    )


def _submission(id_: str, entry: Json, files: dict[int, File], limits: SizeLimits) -> Submission:
    notes: list[str] = []
    attached = [files[each["id"]] for each in entry.get("attachments") or ()]
    found = [file for each in attached for file in unzipped(each, limits, notes)]
    is_late = bool(entry.get("late"))
    attempt = Attempt(found, moment(entry["submitted_at"]), is_late, on_time=not is_late)
    group = (entry.get("group") or {}).get("name") or ""
    return Submission(id_, name_of(entry), id_, [attempt], notes, group)
