"""The automatic twins of the written questions, one module a lesson.

The questions and their options are in the source notebooks, in the cells `ask_answer_*`. Hints go
into the handout, so they must not settle an answer. Advice is given only after grading.
"""

from collections.abc import Sequence

from autograder.exercises import Lesson


def fit_to_notebook(lesson: Lesson, written_first: Sequence[str]) -> None:
    """Keep the twins that this course's notebook has: an older or an edited one may lack some."""
    notebooks = b"".join(path.read_bytes() for path in lesson.file(".").glob("*.ipynb"))
    for name, question in list(lesson.exercises.items()):
        if question.twin_of and f'"check_{name}"'.encode() not in notebooks:
            del lesson.exercises[name]
    twinned = {question.twin_of for question in lesson.exercises.values()}
    lesson.written_first = [name for name in written_first if name in twinned]
