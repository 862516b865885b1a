"""Times the term's export for a large class in which everyone has handed in three times."""

import argparse
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

from autograder import files
from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.demo.simulation import LESSON, simulate_notebooks
from autograder.grading.batch import Job, Workers
from autograder.grading.grader import Grader
from autograder.grading.results import GradedSubmission
from autograder.lms.times import parse_time
from autograder.workflows.grade import grade_class
from autograder.workflows.init import create_course
from benchmarks.throughput import measure

DISTINCT = 60  # notebooks, which the class shares so that setting up takes minutes and not an hour


class RememberingWorkers:
    """These stand in for the workers, and run each distinct notebook only once."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._grader = assignment, Grader(assignment.course)
        self._graded: dict[bytes, GradedSubmission] = {}

    def warnings(self) -> list[str]:
        return []

    def grade(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, GradedSubmission]]:
        for job in jobs:
            if (content := job.attempts[0][0].content) not in self._graded:
                self._graded[content] = self._grader.grade(job.attempts, self._assignment)
            yield job, self._graded[content]


def set_up(root: Path, count: int) -> None:
    """Make a course in which each student has one attempt on time, and two that are late."""
    create_course(root)
    course = Course(root)
    notebooks = [json.dumps(each) for each in simulate_notebooks(course, DISTINCT)]
    for number in range(count):
        for day in (1, 2, 3):
            name = f"{LESSON}_s{number}_attempt_2026-03-0{day}-10-00-00_{LESSON}.ipynb"
            files.write(root / "download" / name, notebooks[(number + 7 * day) % DISTINCT])
    assignment, due = (
        course.assignment(LESSON),
        parse_time("2026-03-01 12:00", course.settings.zone),
    )
    grade_class(
        assignment, root / "download", cast(Workers, RememberingWorkers(assignment)), due=due
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    count = parser.parse_args().students
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "course")
        set_up(root, count)
        for title, setting in (
            ("The latest attempt counts", ""),
            ("With slip days", "c.Grader.slip_days = 1\nc.Grader.late_penalty_per_day = 0.1"),
            ("Just after changing to the best", "c.Grader.attempt = 'best'"),
            ("The best attempt counts", ""),
        ):
            with (root / "nbgrader_config.py").open("a") as config:
                config.write(f"{setting}\n")
            cost = measure(root, ["autograder", "export", "--output", "term.csv"])
            assert len((root / "term.csv").read_text().splitlines()) == count + 1
            print(f"{title:34}{cost.wall:6.1f} s, {cost.cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
