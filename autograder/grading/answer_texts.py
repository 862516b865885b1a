"""This module finds the text of a student's answer to each part."""

import functools
import re
import zlib

from autograder.course.assignment import Assignment
from autograder.notebooks.reading import Cell, read_cells
from autograder.notebooks.recovery import SubmittedNotebook, recover_notebook
from autograder.notebooks.template import Part
from autograder.notebooks.tested_answers import find_tested_answers

# Stored texts hold checksums of only these, and any other would make an old answer look new.
_SUMMED_TYPES = ("image/png", "image/jpeg", "image/gif")
PICTURE_NOTE = re.compile(r"\n?\[Pasted image [0-9a-f]{8}\]")


def read_answer_text(assignment: Assignment, part: Part, notebook: SubmittedNotebook) -> str:
    """Return the text of the student's answer to a part. A test's is all the code that it tests."""
    if part.is_task:
        following = [each.cell for each in notebook.extras if each.after == part.grade_cell]
        return "\n\n".join(map(_describe_cell, following)) or "[A task: see the notebook]"
    texts = []
    for label in find_answer_labels(assignment, part):
        if label in notebook.code:
            texts.append(notebook.code[label].cell.source)
        else:
            texts.append("\n\n".join(map(_describe_cell, notebook.answers.get(label, []))))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))  # one cell may hold several answers


@functools.lru_cache(maxsize=1024)
def find_answer_labels(assignment: Assignment, part: Part) -> list[str]:
    """Return the labels of the answer cells that a part is about, going by the model solution."""
    template = assignment.outline.templates[part.notebook]
    if part.is_manual or part.is_declared:
        return [part.answer_cell] if part.answer_cell else []
    return find_tested_answers(template, part, _read_model_code(assignment, part.notebook))


@functools.lru_cache(maxsize=16)
def _read_model_code(assignment: Assignment, notebook: str) -> dict[str, str]:
    """Return the text of each cell of a source notebook, by its label."""
    path = assignment.notebook_path("source", notebook)
    if not path.is_file():  # a declared assignment can be graded from its release alone
        return {}
    model = recover_notebook(read_cells(path.read_bytes()), assignment.outline.templates[notebook])
    return {each.label: each.cell.source for each in model.cells if each.label}


def _describe_cell(cell: Cell) -> str:
    """Return a cell's text with a checksum of each picture, so that it changes if one does."""
    pictures = (content for kind, content in cell.images.values() if kind in _SUMMED_TYPES)
    sums = (zlib.crc32(content.encode()) for content in pictures)
    return cell.source + "".join(f"\n[Pasted image {checksum:08x}]" for checksum in sums)
