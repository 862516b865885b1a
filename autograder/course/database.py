"""Opens nbgrader's gradebook.db, and keeps its idea of a lesson equal to the release."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock, Timeout
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.catalogue import Course
from autograder.errors import UserError
from autograder.notebooks.template import Template

_OURS = sql.MetaData()
RECORDS = sql.Table(
    "autograder_record",
    _OURS,
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("record", sql.JSON, nullable=False),
)


@contextlib.contextmanager
def locked(course: Course, wait: float = 0) -> Iterator[None]:
    try:
        lock = FileLock(course.root / ".grade.lock").acquire(timeout=wait)
    except Timeout:
        raise UserError("Another command is grading this course. Try again when it ends.") from None
    with lock:
        yield


@contextlib.contextmanager
def connected(course: Course) -> Iterator[Session]:
    path = course.root / "gradebook.db"
    if not path.exists():
        _create(path)
    engine = _engine(path)
    try:
        _OURS.create_all(engine)
        with Session(engine, autoflush=False, expire_on_commit=False) as database:
            yield database
    except sql.exc.DatabaseError as error:
        raise UserError(f"{path} cannot be used: {error.orig}.") from error
    finally:
        engine.dispose()


def _engine(path: Path) -> sql.Engine:
    url = sql.URL.create("sqlite", database=str(path))
    return sql.create_engine(url, connect_args={"timeout": 30})


def _create(path: Path) -> None:
    """As nbgrader would, but whole or not at all."""
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR

    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.unlink(missing_ok=True)
    engine = _engine(partial)
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    engine.dispose()
    os.replace(partial, path)


def register(database: Session, course: Course, template: Template) -> Any:
    """The gradebook's notebook for a lesson, added or brought up to date."""
    course_id = course.config.CourseDirectory.get("course_id") or "default_course"
    if not database.get(api.Course, course_id):
        database.add(api.Course(id=course_id))
    assignment = database.query(api.Assignment).filter_by(name=template.name).one_or_none()
    assignment = assignment or api.Assignment(template.name, course_id=course_id)
    notebook = next((each for each in assignment.notebooks if each.name == template.name), None)
    kernel = json.dumps(template.notebook["metadata"]["kernelspec"])
    notebook = notebook or api.Notebook(name=template.name, kernelspec=kernel)
    notebook.assignment = assignment
    database.add(notebook)

    wanted: dict[tuple[Any, str], dict[str, Any]] = {}
    for name, cell in template.cells.items():
        marks, kind = cell["metadata"].get("nbgrader", {}), {"cell_type": cell["cell_type"]}
        if marks.get("grade"):
            wanted[api.GradeCell, name] = kind | {"max_score": float(marks["points"])}
        if marks.get("solution"):
            wanted[api.SolutionCell, name] = {}
        if "checksum" in marks:
            stored = {"locked": marks["locked"], "checksum": marks["checksum"]}
            wanted[api.SourceCell, name] = kind | stored | {"source": template.sources[name]}
    cells = [*notebook.grade_cells, *notebook.solution_cells, *notebook.source_cells]
    existing = {(type(cell), cell.name): cell for cell in cells}
    for (table, name), columns in wanted.items():
        row = existing.pop((table, name), None) or table(name=name, notebook=notebook)
        database.add(row)
        for column, value in columns.items():
            setattr(row, column, value)
    for cell in existing.values():
        _remove(database, cell)
    database.commit()
    database.expire_all()
    return notebook


def _remove(database: Session, cell: Any) -> None:
    grades = database.query(api.Grade).filter_by(cell_id=cell.id)
    comments = database.query(api.Comment).filter_by(cell_id=cell.id)
    if any(g.manual_score is not None for g in grades) or any(c.manual_comment for c in comments):
        raise UserError(
            f"The cell {cell.name} has left the lesson, but has manual marks or comments. Put it "
            "back (with 0 points if need be), and run `autograder build`."
        )
    grades.delete()
    comments.delete()
    database.delete(cell)
