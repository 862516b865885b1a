"""Grades many submissions at once, on this machine's cores or on a Dask cluster."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from autograder.course.catalogue import Course
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.grading.preparing import prepared
from autograder.grading.processes import core_count, dask_client, local_pool
from autograder.grading.remembering import Memory
from autograder.grading.results import Graded
from autograder.grading.sandboxes import isolation_warning
from autograder.grading.submissions import Upload, grade_uploads, grader_error

_QUEUED_PER_WORKER = 8


@dataclass(frozen=True)
class Job:
    """One student's files."""

    student_id: str
    attempts: list[list[Upload]]


@dataclass(frozen=True)
class Order:
    """Which lesson to grade, and how. A cluster's workers use their own copy of the course."""

    root: Path | None
    lesson: str
    fingerprint: str
    settings: Settings


@functools.lru_cache(maxsize=8)
def _course_for(order: Order) -> Course:
    course = Course(order.root) if order.root else Course.here_or_bundled()
    if (
        order.lesson not in course.lessons()
        or course.fingerprint(order.lesson) != order.fingerprint
    ):
        raise UserError(
            f"A worker has another version of the kit or of {order.lesson}. Install the same "
            "version everywhere, and start each worker in a copy of the course."
        )
    course.settings = order.settings
    return course


def _prepare(order: Order) -> str | None:
    course = _course_for(order)
    prepared(course, order.lesson)
    return isolation_warning(course)


def _grade(order: Order, job: Job) -> Graded:
    _prepare(order)
    return grade_uploads(_course_for(order), job.attempts, order.lesson)


class Workers(contextlib.AbstractContextManager["Workers"]):
    """The processes that grade one lesson. They start at once, and end with the block."""

    def __init__(self, course: Course, lesson: str, scheduler: str | None = None) -> None:
        self._course, self._lesson = course, lesson
        self._client: Any = dask_client(scheduler) if scheduler else None
        self._count = sum(self._client.nthreads().values()) if self._client else core_count()
        # A worker that is ended cannot clear up after itself.
        self._temporary = TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True)
        self._executor = self._new_executor()  # first, while this process is small enough to fork
        with contextlib.ExitStack() as if_it_fails:
            if_it_fails.push(self)
            course.outline(lesson)  # made once here, and not by every worker
            root = None if scheduler else course.root
            self._order = Order(root, lesson, course.fingerprint(lesson), course.settings)
            if_it_fails.pop_all()
        # Local workers warm up while the caller opens the download and the gradebook.
        starting = range(0 if self._client else self._count)
        self._ready = [self._executor.submit(_prepare, self._order) for _ in starting]

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()
        else:
            self._executor.shutdown(cancel_futures=True)
        self._temporary.cleanup()

    def warnings(self) -> list[str]:
        """Waits for the workers, refuses unfit ones, and says which protections they lack."""
        if self._client:
            said = list(self._client.run(_prepare, self._order).values())
        else:
            said = [ready.result() for ready in self._ready]
        return sorted(set(filter(None, said)))

    def grade(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Graded]]:
        """Results as they finish. Few jobs are held at once, so memory does not grow."""
        memory = Memory(self._course, self._lesson, self._order.fingerprint)
        running: dict[Future[Graded], tuple[Job, str]] = {}
        lost: list[Job] = []

        def finished() -> Iterator[tuple[Job, Graded]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, digest = running.pop(future)
                if future.cancelled() or not isinstance(future.exception(), UserError | None):
                    lost.append(job)
                else:
                    memory.keep(job.student_id, digest, future.result())
                    yield job, future.result()

        for job in jobs:
            digest = memory.digest(job.attempts)
            if remembered := memory.recall(job.student_id, digest, job.attempts):
                yield job, remembered
                continue
            running[self._submit(job)] = job, digest
            if len(running) >= _QUEUED_PER_WORKER * self._count:
                yield from finished()
        while running:
            yield from finished()
        yield from self._one_by_one(lost)

    def _one_by_one(self, lost: list[Job]) -> Iterator[tuple[Job, Graded]]:
        for job in lost:  # one at a time, so that a job that kills its worker takes no other along
            try:
                yield job, self._submit(job).result()
            except UserError:
                raise
            except Exception as error:
                yield job, grader_error(self._course, job.student_id, self._lesson, error)

    def _submit(self, job: Job) -> Future[Graded]:
        try:
            return self._executor.submit(_grade, self._order, job)
        except BrokenProcessPool:
            self._executor = self._new_executor()
            return self._executor.submit(_grade, self._order, job)

    def _new_executor(self) -> Executor:
        if self._client:
            executor: Executor = self._client.get_executor(pure=False)
            return executor
        # A real kernel's time limit is by the clock, so it needs every core, as under nbgrader.
        is_sandboxed = self._lesson not in self._course.settings.real_kernel
        return local_pool(self._temporary.name, pinned=is_sandboxed)
