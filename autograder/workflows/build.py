"""From source/ to release/, solutions/ and the handouts in dist/."""

import contextlib
import copy
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError
from nbconvert.exporters import NotebookExporter
from nbconvert.filters import strip_ansi
from nbgrader.preprocessors import IncludeHeaderFooter
from traitlets.config import Config

from autograder import files
from autograder.course.catalogue import Course
from autograder.course.folders import Step
from autograder.course.materials import files_beside, ignored_patterns, is_ignored
from autograder.course.settings import connect_nbgrader
from autograder.errors import UserError
from autograder.notebooks.handout import fixed_metadata, same_data, student_package
from autograder.notebooks.tailoring import without_markers
from autograder.notebooks.template import Template
from autograder.student.checking import CHECKS_SUFFIX

BUILT: tuple[Step, ...] = ("release", "solutions")
_REPEATABLE = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
_WIDGET = "application/vnd.jupyter.widget-view+json"


def build(course: Course, lesson: str) -> Path:
    """Write the lesson's release, solution and handout, and return the handout's path."""
    release = _release(course, lesson)
    solved = _solved(course, lesson, release, partial(_executed, beside=release))
    for folder, contents in zip(BUILT, (release, solved)):
        here = course.folders.of(folder, lesson)
        for name, content in contents.items():
            files.write(here / name, content)
        for path in sorted(here.rglob("*"), reverse=True):  # only now, so that a failure loses none
            if path.is_dir() and not any(path.iterdir()):
                path.rmdir()
            elif not path.is_dir() and path.relative_to(here).as_posix() not in contents:
                path.unlink()
    handout = course.root / "dist" / f"{lesson}.zip"
    files.write_zip(handout, {f"{lesson}/{name}": content for name, content in release.items()})
    return handout


def stale_files(course: Course, lessons: list[str]) -> Iterator[Path]:
    """The built files that a build would change, apart from outputs and rounding."""
    for folder in BUILT:
        for orphan in set(course.lessons(folder)) - set(course.lessons("source")):
            yield from course.notebooks(folder, orphan)
    package = student_package()
    for lesson in lessons:
        release = _release(course, lesson)
        for folder, contents in zip(
            BUILT, (release, _solved(course, lesson, release, lambda _, notebook: notebook))
        ):
            for name, content in contents.items():
                path = course.folders.of(folder, lesson) / name
                if path.exists():
                    if not _same_file(path, content, ignore_outputs=folder == "solutions"):
                        yield path
                elif name not in package:  # git holds one copy of the package
                    yield path


def _release(course: Course, lesson: str) -> dict[str, bytes]:
    """What `nbgrader generate_assignment` writes, without its use of the gradebook."""
    folder, config = course.folders.of("source", lesson), copy.deepcopy(course.config)
    nested = (path.relative_to(folder).as_posix() for path in folder.glob("*/**/*.ipynb"))
    if lost := [name for name in nested if not is_ignored(name, ignored_patterns(config))]:
        raise UserError(f"{folder / lost[0]} would be left out. Move it to {folder}, or hide it.")
    connect_nbgrader(config)  # a course that began as nbgrader's own may not have called it
    exporter = NotebookExporter(config=config, default_preprocessors=[], optimistic_validation=True)
    for step in config.GenerateAssignment.preprocessors:
        exporter.register_preprocessor(step)
    release = {name: path.read_bytes() for name, path in files_beside(folder, config).items()}
    for source in course.notebooks("source", lesson):
        names = {"assignment": lesson, "notebook": source.stem}
        try:
            with contextlib.chdir(course.root):
                text, made = exporter.from_filename(str(source), {"nbgrader": names})
        except (RuntimeError, ValueError, nbformat.ValidationError) as error:
            raise UserError(
                f"{source} cannot be released. Mend this and build again: {error}"
            ) from error
        release |= {source.name: text.encode(), **made["outputs"]}
    return release


def _solved(
    course: Course, lesson: str, release: dict[str, bytes], run: Callable[[str, Any], Any]
) -> dict[str, bytes]:
    """The release with its notebooks solved, and without its copy of the package."""
    package = student_package()
    solved = {name: content for name, content in release.items() if name not in package}
    for source in course.templates_in("source", lesson):
        tailored = course.tailored(lesson, _with_header(course, source))
        notebook = nbformat.reads(json.dumps(tailored.notebook), 4)
        notebook.metadata = nbformat.from_dict(fixed_metadata())
        for cell in notebook.cells:
            cell.source = without_markers(cell.source)
        text = nbformat.writes(run(source.name, notebook)) + "\n"
        solved[f"{source.name}.ipynb"] = text.encode()
    return solved


def _with_header(course: Course, source: Template) -> Template:
    """With the course's header and footer, as the release has them."""
    adding = IncludeHeaderFooter(config=course.config)
    with contextlib.chdir(course.root):
        notebook, _ = adding.preprocess(nbformat.from_dict(source.notebook), {})
    return Template(source.name, notebook)


def _executed(name: str, notebook: Any, beside: dict[str, bytes]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        # The notebook's summary reads its own saved file.
        for path, content in (beside | {f"{name}.ipynb": nbformat.writes(notebook)}).items():
            files.write(Path(folder, path), content)
        private = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        config = Config(KernelManager=private, NotebookClient=_REPEATABLE)
        try:
            NotebookClient(notebook, timeout=300, config=config).execute(cwd=folder)
        except (CellExecutionError, CellTimeoutError) as error:
            raise UserError(
                f"The solution in {name}.ipynb does not run. Mend it in source/, and build again.\n"
                f"{strip_ansi(str(error))}"
            ) from error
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
