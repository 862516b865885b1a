"""Keeps each student's result, so that a regrade redoes only what has changed."""

import contextlib
import hashlib
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from autograder import files
from autograder.course.catalogue import Course
from autograder.course.settings import CONFIG_FILE
from autograder.grading.results import Graded, Report
from autograder.grading.submissions import Upload

_FILE = ".result.json"  # beside the marking copies, so that it goes wherever they do


class Memory:
    """A result holds for the same work, lesson, settings, kit, Python and NumPy."""

    def __init__(self, course: Course, lesson: str, fingerprint: str) -> None:
        self._course, self._lesson = course, lesson
        config = [path.read_bytes() for path in course.root.glob(CONFIG_FILE)]  # it is optional
        self._basis = f"{fingerprint} {course.settings} {sys.version} {np.__version__} {config!r}"

    def digest(self, attempts: Sequence[Sequence[Upload]]) -> str:
        """Of a student's files. A lone file is the same work under any name."""
        digest = hashlib.sha256(self._basis.encode())
        is_lone = [len(uploads) for uploads in attempts] == [1]
        for age, uploads in enumerate(attempts):
            for each in uploads:
                name = () if is_lone else (each.folder, each.name)
                digest.update(repr((age, name, each.problem, len(each.content))).encode())
                digest.update(each.content)
        return digest.hexdigest()

    def recall(
        self, student: str, digest: str, attempts: Sequence[Sequence[Upload]]
    ) -> Graded | None:
        """The result for these files, less its marking copies, if those are still in place."""
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            kept = json.loads(self._folder(student).joinpath(_FILE).read_bytes())
            if kept.pop("of") != digest:
                return None
            names = self._course.outline(self._lesson).templates
            copies = (self._folder(student).joinpath(f"{n}.ipynb").read_bytes() for n in names)
            if kept.pop("copies") == _digest(copies):
                chosen = {name: (age, index) for name, (age, index) in kept["chosen"].items()}
                age, index = next(iter(chosen.values()))
                report = replace(Report.from_json(kept["report"]), path=attempts[age][index].name)
                return Graded(**kept | {"report": report, "chosen": chosen})
        return None

    def keep(self, student: str, digest: str, graded: Graded) -> None:
        """What may have been the machine's fault, or a missing package's, is always tried again."""
        stopped = {"timed_out", "crashed"} & {each.status for each in graded.report.exercises}
        if graded.report.status == "graded" and not (stopped or graded.attention):
            copies = _digest(copy.encode() for copy in graded.notebooks.values())
            kept = vars(graded) | {"report": graded.report.to_json(), "notebooks": {}}
            content = json.dumps(kept | {"of": digest, "copies": copies})
            files.write(self._folder(student) / _FILE, content)

    def _folder(self, student: str) -> Path:
        return self._course.folders.of("autograded", self._lesson, student)


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()
