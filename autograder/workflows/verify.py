"""`autograder verify`: proves that a lesson's notebooks, checks and cases agree."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from autograder.authoring.soundness import problems
from autograder.course.catalogue import Course
from autograder.grading.submissions import grade_file
from autograder.notebooks.handout import checks_file, same_data, student_package
from autograder.notebooks.parsing import parse
from autograder.notebooks.template import Template
from autograder.questions.mutants import mutants

_SOLUTION = re.compile(r"BEGIN SOLUTION[^\n]*\n(.*?)[^\n]*END SOLUTION", re.DOTALL)
_TELLING_LENGTH = 24  # characters; a shorter line of an answer could be anywhere by chance


def verify_lesson(
    course: Course, lesson: str, seeds: Sequence[int], tally: Counter[str]
) -> Iterator[str]:
    """Every problem found, with its fix. The tally counts what was tried."""
    assignment = course.assignment(lesson)
    for name, exercise in assignment.lesson.exercises.items():
        changed = list(mutants(exercise.reference))
        tally["exercises"] += 1
        tally["mistakes"] += sum(len(wrong.findings) == 1 for wrong in exercise.mistakes)
        tally["pairs of mistakes"] += sum(len(wrong.findings) > 1 for wrong in exercise.mistakes)
        tally["other right answers"] += len(exercise.alternatives)
        tally["mutants"] += len(changed)
        for seed in seeds:
            where = f"{name}, seed {seed}" if len(seeds) > 1 else name
            yield from (f"{where}: {p}" for p in problems(exercise, exercise.key(seed), changed))

    for folder, wanted in (("source", "passed"), ("solutions", "passed"), ("release", None)):
        report = grade_file(course, course.notebook(folder, lesson), lesson)
        if report.status != "graded":
            yield f"{folder}/ cannot be graded. {' '.join(report.notes)} Run `autograder build`."
        for result in report.exercises:
            if wanted and result.status != wanted:
                yield (
                    f"{result.name}: the answer in {folder}/ and the reference disagree. Mend one, "
                    f"and run `autograder build`.\n{result.message}"
                )
            elif not wanted and result.status != "not_attempted":
                yield f"{result.name}: the stub does something. Put its whole body in the solution."

    for name, content in checks_file(lesson, assignment.keys.values()).items():
        path = course.root / "release" / lesson / name
        if not (path.exists() and same_data(json.loads(path.read_bytes()), json.loads(content))):
            yield "the students' checks are out of date. Run `autograder build`."
    yield from _leaks(course, lesson)


def _leaks(course: Course, lesson: str) -> Iterator[str]:
    """Whether this lesson's answers are in anything that students get, for any lesson."""
    given = {name: content.decode() for name, content in student_package().items()}
    for name, template in course.templates.items():
        given[f"the notebook of {name}"] = "\n".join(template.sources.values())
    for path in (course.root / "release").glob("*/*"):
        if path.is_file() and path.suffix != ".ipynb":
            given[path.name] = path.read_bytes().decode(errors="replace")
    given = {name: _squeezed(text) for name, text in given.items()}

    source = Template.read(course.notebook("source", lesson))
    for name in [*source.exercises, *source.questions]:
        text = source.sources[name]
        for line in _telling_lines(text, is_code=name in source.exercises):
            for place in (place for place, there in given.items() if _squeezed(line) in there):
                yield f"{name}: {place} gives away `{line[:80]}`. Reword one of them."
    if "MARK SCHEME" in "".join(course.templates[lesson].sources.values()):
        yield "a mark scheme is in the released notebook. Move it into the answer's cell."


def _telling_lines(text: str, is_code: bool) -> list[str]:
    if not is_code:
        return [line for line in text.splitlines() if len(line) > 3 * _TELLING_LENGTH]
    solution = "".join(_SOLUTION.findall(text))
    if isinstance(tree := parse(text), SyntaxError):
        return []
    results = [node for node in ast.walk(tree) if isinstance(node, ast.Return) and node.value]
    lines = [ast.get_source_segment(text, node.value or node) or "" for node in results]
    return [line for line in lines if line in solution and len(_squeezed(line)) > _TELLING_LENGTH]


def _squeezed(text: str) -> str:
    return "".join(text.split())
