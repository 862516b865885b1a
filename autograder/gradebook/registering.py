"""Keeps nbgrader's idea of a lesson equal to its outline."""

import json
from typing import Any

from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.notebooks.outline import Outline
from autograder.notebooks.template import Template


def register(database: Session, course: Course, outline: Outline) -> Any:
    """The gradebook's assignment for a lesson, added or brought up to date."""
    course_id = course.folders.course_id or "default_course"
    if not database.get(api.Course, course_id):
        database.add(api.Course(id=course_id))
    assignment = database.query(api.Assignment).filter_by(name=outline.name).one_or_none()
    assignment = assignment or api.Assignment(outline.name, course_id=course_id)
    known = {notebook.name: notebook for notebook in assignment.notebooks}
    for name, template in outline.templates.items():
        kernel = json.dumps(template.notebook["metadata"].get("kernelspec", {}))
        notebook = known.get(name) or api.Notebook(name=name, kernelspec=kernel)
        notebook.assignment = assignment
        database.add(notebook)
        _register_cells(database, notebook, template)
    database.commit()
    database.expire_all()
    return assignment


def _register_cells(database: Session, notebook: Any, template: Template) -> None:
    cells = [*notebook.grade_cells, *notebook.solution_cells, *notebook.task_cells]
    existing = {(type(cell), cell.name): cell for cell in [*cells, *notebook.source_cells]}
    for (table, name), columns in _wanted_cells(template).items():
        row = existing.pop((table, name), None) or table(name=name, notebook=notebook)
        database.add(row)
        for column, value in columns.items():
            setattr(row, column, value)
    for cell in existing.values():
        _remove(database, cell)


def _wanted_cells(template: Template) -> dict[tuple[Any, str], dict[str, Any]]:
    wanted: dict[tuple[Any, str], dict[str, Any]] = {}
    for name, cell in template.cells.items():
        marks, kind = cell["metadata"].get("nbgrader", {}), {"cell_type": cell["cell_type"]}
        for flag, table in (("grade", api.GradeCell), ("task", api.TaskCell)):
            if marks.get(flag):
                wanted[table, name] = kind | {"max_score": float(marks["points"])}
        if marks.get("solution"):
            wanted[api.SolutionCell, name] = {}
        if "checksum" in marks:
            stored = {"locked": marks["locked"], "checksum": marks["checksum"]}
            wanted[api.SourceCell, name] = kind | stored | {"source": template.sources[name]}
    return wanted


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
