"""Where a course keeps things: nbgrader's folders, under the course's own names for them."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

Step = Literal["source", "release", "solutions", "submitted", "autograded", "feedback"]

_STRUCTURE = os.path.join("{nbgrader_step}", "{student_id}", "{assignment_id}")
_NOBODY = "."  # nbgrader's student for the instructor's own folders


class Folders:
    """Reads `c.CourseDirectory` as nbgrader does, without the seconds that importing it takes."""

    def __init__(self, config_folder: Path, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.root: Path = (config_folder / settings.get("root", "")).resolve()
        self.db_url: str = settings.get("db_url") or f"sqlite:///{self.root / 'gradebook.db'}"
        self.course_id: str = settings.get("course_id", "")

    def top(self, step: Step) -> Path:
        """The folder of one step, such as submitted/."""
        return self.root / self._name(step)

    def of(self, step: Step, lesson: str, student: str = _NOBODY) -> Path:
        """A lesson's folder: the instructor's, or one student's."""
        return self.root / self._relative(self._name(step), lesson, student)

    def notebook(self, step: Step, lesson: str, name: str = "", student: str = _NOBODY) -> Path:
        """One of a lesson's notebooks; by default, the one that is named after it."""
        return self.of(step, lesson, student) / f"{name or lesson}.ipynb"

    def lessons(self, step: Step, student: str = _NOBODY) -> list[str]:
        """The lessons that have a folder in this step."""
        return self._matches(self.of(step, "\0", student))

    def students(self, step: Step, lesson: str) -> list[str]:
        """The students who have a folder for this lesson."""
        return self._matches(self.of(step, lesson, "\0"))

    def _name(self, step: Step) -> str:
        return str(self._settings.get(f"{step}_directory", step))

    def _relative(self, step: str, lesson: str, student: str) -> str:
        structure: str = self._settings.get("directory_structure", _STRUCTURE)
        return structure.format(nbgrader_step=step, student_id=student, assignment_id=lesson)

    @staticmethod
    def _matches(pattern: Path) -> list[str]:
        """What stands in place of the null character, in the folders that fit the pattern."""
        before, _, after = str(pattern).partition("\0")
        found = filter(os.path.isdir, glob.glob(f"{glob.escape(before)}*{glob.escape(after)}"))
        return sorted(path[len(before) : len(path) - len(after)] for path in found)
