"""A Gradescope autograder: the zip, and the program that runs inside it."""

import json
import os
import sys
from collections.abc import Collection
from dataclasses import asdict, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from autograder import files
from autograder.course.catalogue import PACKAGE, Course, package_code
from autograder.course.settings import CONFIG_FILE
from autograder.errors import UserError
from autograder.grading.preparing import prepared
from autograder.grading.results import Report
from autograder.grading.sandboxes import isolation_warning
from autograder.integrations.uploads import grade_folder

MEMORY_MB = 400  # Gradescope's default container has 768 MB in all
_STUDENT = "nobody"  # Gradescope starts us as root

_NEEDED = (
    "charset-normalizer ipython matplotlib numpy pandas psutil py-landlock pyseccomp "
    "python-dateutil scikit-learn scipy traitlets tzdata"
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
    """Write the autograder for a lesson into dist/."""
    if not course.is_declared(lesson):
        raise UserError(
            f"{lesson} has no `check` cells, which the Gradescope zip needs. Grade it here, with "
            f"`autograder grade {lesson}`."
        )
    if course.is_stale(lesson):
        raise UserError(f"The points of {lesson} have changed. Run `autograder build {lesson}`.")
    prepared(course, lesson)  # so that a broken lesson fails here, and not for each student
    paths = {path.relative_to(PACKAGE.parent).as_posix(): path for path in package_code()}
    modules = course.declaration_file(lesson).parent
    paths |= {
        f"lessons/{p.relative_to(modules).as_posix()}": p for p in course.module_files(lesson)
    }
    paths |= {f"release/{lesson}/{name}": path for name, path in course.materials(lesson).items()}
    paths |= {f"source/{lesson}/{name}": path for name, path in course.materials(lesson).items()}
    for step in ("source", "release"):
        paths |= {f"{step}/{lesson}/{path.name}": path for path in course.notebooks(step, lesson)}
    settings = replace(course.settings, memory_mb=min(course.settings.memory_mb, MEMORY_MB))
    config = "".join(f"c.Grader.{name} = {value!r}\n" for name, value in asdict(settings).items())
    contents = {name: path.read_bytes() for name, path in paths.items()} | {
        "setup.sh": _SETUP.encode(),
        "run_autograder": _RUN.encode(),
        "requirements.txt": "".join(map(_requirement, _NEEDED.split())).encode(),
        CONFIG_FILE: config.encode(),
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


def _results(report: Report, withheld: Collection[str]) -> dict[str, Any]:
    tests = [
        {
            "name": result.name,
            "score": result.score,
            "max_score": result.max_score,
            "status": "passed" if result.status == "passed" else "failed",
            "output": result.message,
            "output_format": "text",
            "visibility": "after_published" if result.name in withheld else "visible",
        }
        for result in report.exercises
    ]
    notes = report.notes if tests else ["Not graded. Please submit again.", *report.notes]
    results = {"output": "\n".join(notes), "output_format": "text", "tests": tests}
    # Gradescope requires a score, even for a submission that could not be read.
    return {
        "score": report.score or 0,
        **results,
        "visibility": "visible",
        "stdout_visibility": "hidden",
    }


def _run(root: Path) -> None:
    course = Course(root / "source")
    (lesson,) = course.lessons()
    if os.geteuid() == 0:
        course.sandbox_user = _STUDENT
        (root / "results").mkdir(exist_ok=True)
        for secret in ("source", "results", "submission"):
            (root / secret).chmod(0o700)
    if warning := isolation_warning(course):
        print(warning)
    report = grade_folder(course, root / "submission", lesson).report
    # Seeing these marks at each submission would give their answers away.
    withheld = {
        course.outline(lesson).full_name(notebook, name)
        for notebook, paper in course.papers(lesson).items()
        for name, asked in paper.asked.items()
        if not asked.question.earns_a_tick
    }
    files.write(root / "results" / "results.json", json.dumps(_results(report, withheld), indent=1))


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
