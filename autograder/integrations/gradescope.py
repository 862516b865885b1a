"""A Gradescope autograder: the zip, and the program that runs inside it."""

import json
import sys
from dataclasses import asdict, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from autograder import files
from autograder.course.catalogue import PACKAGE, Course, package_code
from autograder.course.settings import CONFIG_FILE
from autograder.grading.notebook import isolation_warning
from autograder.grading.results import Report
from autograder.integrations.uploads import grade_folder

MEMORY_MB = 400  # Gradescope's default container has 768 MB in all

_NEEDED = (
    "charset-normalizer ipython matplotlib numpy psutil py-landlock pyseccomp python-dateutil "
    "scikit-learn scipy traitlets tzdata"
)
_SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd /autograder/source
python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=python3.11
    apt-get update
    apt-get install -y "$python" "$python-venv"
fi
"$python" -m venv /autograder/venv
/autograder/venv/bin/pip install -r requirements.txt
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
root=${root%/source}
export PATH="$root/venv/bin:$PATH"
cd "$root/source"
exec python3 -m autograder.integrations.gradescope "$root"
"""


def build_zip(course: Course, lesson: str) -> Path:
    course.assignment(lesson)  # so that a broken lesson fails here, and not for each student
    contents = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in package_code()
    }
    settings = replace(course.settings, memory_mb=min(course.settings.memory_mb, MEMORY_MB))
    config = "".join(f"c.Grader.{name} = {value!r}\n" for name, value in asdict(settings).items())
    declaration = course.declaration_file(lesson)
    contents |= {
        "setup.sh": _SETUP.encode(),
        "run_autograder": _RUN.encode(),
        "requirements.txt": "".join(map(_requirement, _NEEDED.split())).encode(),
        CONFIG_FILE: config.encode(),
        f"lessons/{declaration.name}": declaration.read_bytes(),
        f"release/{lesson}/{lesson}.ipynb": course.notebook("release", lesson).read_bytes(),
    }
    path = course.root / "dist" / f"{lesson}-gradescope.zip"
    files.write_zip(path, contents, executable=("setup.sh", "run_autograder"))
    return path


def _requirement(name: str) -> str:
    """No later than the version here: the container's Python may be too old for that one."""
    try:
        return f"{name}<={version(name)}\n"
    except PackageNotFoundError:
        return f"{name}\n"


def _results(report: Report) -> dict[str, Any]:
    tests = [
        {
            "name": result.name,
            "score": result.score,
            "max_score": result.max_score,
            "status": "passed" if result.status == "passed" else "failed",
            "output": result.message,
            "output_format": "text",
            "visibility": "visible",
        }
        for result in report.exercises
    ]
    notes = report.notes if tests else ["Not graded. Please submit again.", *report.notes]
    results = {"output": "\n".join(notes), "output_format": "text", "tests": tests}
    score = {} if report.score is None else {"score": report.score}
    return score | results | {"visibility": "visible", "stdout_visibility": "hidden"}


def _run(root: Path) -> None:
    course = Course(root / "source")
    (lesson,) = course.lessons()
    if warning := isolation_warning(course):
        print(warning)
    report = grade_folder(course, root / "submission", lesson).report
    files.write(root / "results" / "results.json", json.dumps(_results(report), indent=1))


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
