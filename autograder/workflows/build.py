"""From source/ to release/, solutions/ and the handouts in dist/."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError
from nbconvert.exporters import NotebookExporter
from traitlets.config import Config

from autograder import files
from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.notebooks.handout import fixed_metadata, same_data, student_package
from autograder.student.checking import CHECKS_SUFFIX

_MARKERS = re.compile(
    r"\n*^[^\n]*BEGIN MARK SCHEME.*?END MARK SCHEME[^\n]*|\n?^[^\n]*(BEGIN|END) SOLUTION[^\n]*",
    re.MULTILINE | re.DOTALL,
)
_REPEATABLE = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
_WIDGET = "application/vnd.jupyter.widget-view+json"


def build(course: Course, lesson: str) -> Path:
    """Write the lesson's release, solution and handout, and return the handout's path."""
    release = _release(course, lesson)
    solution = _executed(lesson, _solution(course, lesson), release)
    package = student_package()
    beside = {name: data for name, data in release.items() if name not in package}
    solved = beside | {f"{lesson}.ipynb": (nbformat.writes(solution) + "\n").encode()}
    for folder, contents in (("release", release), ("solutions", solved)):
        shutil.rmtree(course.root / folder / lesson, ignore_errors=True)
        for name, content in contents.items():
            files.write(course.root / folder / lesson / name, content)
    handout = course.root / "dist" / f"{lesson}.zip"
    files.write_zip(handout, {f"{lesson}/{name}": content for name, content in release.items()})
    return handout


def stale_files(course: Course, lessons: list[str]) -> Iterator[Path]:
    """The built files that a build would change, apart from outputs and rounding."""
    for folder in ("release", "solutions"):
        for orphan in set(course.lessons(folder)) - set(course.lessons("source")):
            yield course.notebook(folder, orphan)
    package = student_package()
    for lesson in lessons:
        release = _release(course, lesson)
        solved = release | {f"{lesson}.ipynb": nbformat.writes(_solution(course, lesson)).encode()}
        for folder, contents in (("release", release), ("solutions", solved)):
            for name, content in contents.items():
                path = course.root / folder / lesson / name
                if path.exists():
                    if not _same_file(path, content, ignore_outputs=folder == "solutions"):
                        yield path
                elif name not in package:  # git holds one copy of the package
                    yield path


def _release(course: Course, lesson: str) -> dict[str, bytes]:
    """What `nbgrader generate_assignment` writes, without its use of the gradebook."""
    source = course.notebook("source", lesson)
    exporter = NotebookExporter(config=course.config, default_preprocessors=[])
    for step in course.config.GenerateAssignment.preprocessors:
        if not str(step).endswith("SaveCells"):
            exporter.register_preprocessor(step)
    names = {"assignment": lesson, "notebook": lesson}
    try:
        text, resources = exporter.from_filename(str(source), {"nbgrader": names})
    except (RuntimeError, ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{source} cannot be released: {error}") from error
    extras = {
        path.relative_to(source.parent).as_posix(): path.read_bytes()
        for path in sorted(source.parent.rglob("*"))
        if path.is_file() and path.suffix not in (".ipynb", ".pyc") and path.name[0] != "."
    }
    return {source.name: text.encode(), **extras, **resources["outputs"]}


def _solution(course: Course, lesson: str) -> Any:
    notebook = nbformat.read(course.notebook("source", lesson), 4)
    notebook.metadata = nbformat.from_dict(fixed_metadata())
    for cell in notebook.cells:
        cell.source = _MARKERS.sub("", cell.source)
    return notebook


def _executed(lesson: str, notebook: Any, beside: dict[str, bytes]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in beside.items():
            files.write(Path(folder, name), content)
        private = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        config = Config(KernelManager=private, NotebookClient=_REPEATABLE)
        try:
            NotebookClient(notebook, timeout=300, config=config).execute(cwd=folder)
        except (CellExecutionError, CellTimeoutError) as error:
            raise UserError(f"The solution of {lesson} does not run.\n{error}") from error
    notebook.metadata = nbformat.from_dict(fixed_metadata())
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop(_WIDGET, None)  # without a kernel, the still figure shows
    return notebook


def _same_file(path: Path, content: bytes, ignore_outputs: bool) -> bool:
    if not path.name.endswith((".ipynb", CHECKS_SUFFIX)):
        return path.read_bytes() == content
    try:
        old, new = json.loads(path.read_bytes()), json.loads(content)
    except ValueError:
        return False
    for cell in [*old.get("cells", []), *new.get("cells", [])] if ignore_outputs else []:
        cell.update(outputs=None, execution_count=None)
    return same_data(old, new)
