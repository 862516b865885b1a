"""Makes a lesson ready for a class, and tries the instructor's own solution of any test cells."""

import json
import weakref
from dataclasses import dataclass, field

from autograder.course.catalogue import Course
from autograder.course.papers import Paper, asked_of
from autograder.errors import UserError
from autograder.grading.doubts import doubted
from autograder.grading.kernel import InKernel
from autograder.grading.running import Run, Sandboxed
from autograder.notebooks.reading import read_cells
from autograder.notebooks.repair import find_work


@dataclass(frozen=True)
class Prepared:
    """A lesson's notebooks with their keys, and the way to run them."""

    papers: dict[str, Paper]
    runner: Sandboxed
    warnings: list[str] = field(default_factory=list)


_prepared = weakref.WeakKeyDictionary[Course, dict[str, Prepared]]()


def prepared(course: Course, lesson: str) -> Prepared:
    """Raises UserError for a lesson that the sandbox would turn into a class of zeros."""
    known = _prepared.setdefault(course, {})
    if lesson not in known:
        is_unconfined = lesson in course.settings.real_kernel
        runner = (InKernel if is_unconfined else Sandboxed)(course, lesson)
        made = Prepared(dict(course.papers(lesson)), runner)
        if is_unconfined:
            made.warnings.append(f"{lesson} ran in a real kernel, with your account's access.")
        for paper in made.papers.values():
            if paper.template.tests:
                _try_solution(course, lesson, paper, made)
        known[lesson] = made
    return known[lesson]


def _try_solution(course: Course, lesson: str, paper: Paper, made: Prepared) -> None:
    template = paper.template
    path = course.folders.notebook("source", lesson, template.name)
    metadata = template.notebook["metadata"]
    language = metadata.get("kernelspec", {}).get("language") or metadata.get(
        "language_info", {}
    ).get("name")
    is_sandboxed = not isinstance(made.runner, InKernel)
    if is_sandboxed and not str(language or "python").lower().startswith("python"):
        raise _unserved(lesson, f"{path.name} is in {language}, and the sandbox runs only Python")
    if not path.is_file():
        return
    solved = (
        path.read_bytes() if template.exercises else json.dumps(course.master(path).solved).encode()
    )
    own = {name: file.read_bytes() for name, file in made.runner.editable.items()}
    run = made.runner.run(paper, find_work(read_cells(solved), template), own)
    failed = []
    for label in template.tests:
        verdict, asked = run.verdicts[label], paper.asked[label]
        if lenient := asked.question.given_solution(verdict):
            declared, module = course.declaration(lesson), course.declaration_file(lesson)
            paper.asked[label] = asked_of(lenient, declared, module, course.settings)
        elif verdict.status != "passed":
            failed.append(label)
    if failed and is_sandboxed and (cause := _sandbox_cause(run, failed)):
        raise _unserved(lesson, f"your own solution fails {failed[0]} in the sandbox: {cause}")
    if failed:
        made.warnings.append(f"Your own solution in {path.name} does not pass {', '.join(failed)}.")


def _sandbox_cause(run: Run, failed: list[str]) -> str:
    for mishap in run.mishaps:
        line = mishap.statement.text.strip().partition("\n")[0][:80]
        if mishap.cause in ("surroundings", "timed_out", "crashed"):
            return f"`{line}` gave {mishap.said}"
        if mishap.cause == "magic" and mishap.statement.text.lstrip().startswith(("!", "%%")):
            return f"`{line}` cannot run there"
    verdicts = [doubted(run.verdicts[label], run.mishaps, False) for label in failed]
    stopped = (each.message for each in verdicts if each.status in ("timed_out", "crashed"))
    return next(stopped, "") or next(
        (v.doubt for v in verdicts if "version" not in v.doubt and v.doubt), ""
    )


def _unserved(lesson: str, cause: str) -> UserError:
    return UserError(
        f"{lesson} was not graded, because {cause.rstrip('.')}. Install or mend what it needs, or "
        f"add c.Grader.real_kernel = [{lesson!r}] to nbgrader_config.py to grade it in nbgrader's "
        "real kernel, with no sandbox."
    )
