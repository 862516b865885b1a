"""Hands the files of a download, or of one student's folder, to the grader."""

from pathlib import Path

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.grading.results import Graded
from autograder.grading.submissions import Upload, grade_uploads
from autograder.integrations.lms.downloads import File, files_in


def upload_of(file: File) -> Upload:
    """The file's content, or why it has none."""
    try:
        return Upload(file.name, file.read(), folder=file.folder)
    except UserError as error:
        return Upload(file.name, problem=str(error))


def grade_folder(course: Course, folder: Path, lesson: str) -> Graded:
    """Grade what one student has in a folder."""
    found = files_in(folder, course.settings.file_bytes, course.settings.archive_bytes)
    return grade_uploads(course, [list(map(upload_of, found))], lesson)
