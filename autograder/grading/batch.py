"""This module grades many submissions at once, on this machine's cores or on a Dask cluster."""

import contextlib
import functools
import uuid
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.course.editions.archive import Archive
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.grading.file_selection import Upload
from autograder.grading.grader import Grader, report_grader_error
from autograder.grading.processes import connect_dask, count_cores, require_workers, start_pool
from autograder.grading.results import GradedSubmission

_QUEUED_PER_WORKER = 4
_QUIET_SECONDS = 2  # with no result, after which we ask whether the cluster is still there


@dataclass(frozen=True)
class Job:
    """A job is one attempt of a student's, for a worker to grade."""

    student_id: str
    attempts: list[list[Upload]]  # its files, and then those of any that may supply what it lacks
    key: str = ""  # by which the caller knows the attempt
    early: bool = False  # whether it needs an early report
    compare_variants: bool = False  # whether to find which variants its answers are right for


@dataclass(frozen=True)
class Batch:
    """A batch tells a worker which assignment to grade, and how."""

    root: Path | None  # None on a cluster, whose workers use their own copy of the course
    assignment_name: str
    fingerprint: str
    settings: Settings
    run: str = field(default_factory=lambda: uuid.uuid4().hex)  # no later run reuses its graders


def _fingerprint(assignment: Assignment) -> str:
    """Return what two copies of a course must share. A worker that lacks an edition flags less."""
    editions = (each.name for each in Archive(assignment).editions)
    return " ".join([assignment.fingerprint(), *editions])


@functools.lru_cache(maxsize=2)  # two commands may share a cluster
def _start_grader(batch: Batch) -> Grader:
    """Return this worker's grader, once it is sure that its course is the same as the command's."""
    course = Course(batch.root) if batch.root else Course.here_or_bundled()
    assignment = course.assignment(batch.assignment_name)
    is_there = assignment.notebook_paths("source") or assignment.notebook_paths("release")
    if not is_there or _fingerprint(assignment) != batch.fingerprint:
        raise UserError(
            f"A worker has another version of the kit, of {assignment.name} or of the settings. "
            "Install the same version everywhere, and start each worker in a copy of the course."
        )
    if not batch.root:
        assignment.discard_generated_tests()
    course.settings = batch.settings
    return Grader(course)


def _prepare(batch: Batch) -> list[str]:
    grader = _start_grader(batch)
    return grader.prepare(grader.course.assignment(batch.assignment_name))


def _grade(batch: Batch, job: Job) -> GradedSubmission:
    grader = _start_grader(batch)
    assignment = grader.course.assignment(batch.assignment_name)
    options = {"early": job.early, "compare_variants": job.compare_variants}
    return grader.grade(job.attempts, assignment, **options)


class Workers(contextlib.AbstractContextManager["Workers"]):
    """These processes grade one assignment. They start at once, and end with the `with` block."""

    def __init__(self, assignment: Assignment, scheduler: str | None = None) -> None:
        self._assignment = assignment
        self._client: Any = connect_dask(scheduler) if scheduler else None
        self._count = sum(self._client.nthreads().values()) if self._client else count_cores()
        # A worker that is ended cannot clear up after itself.
        self._temporary = TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True)
        self._executor = self._start_executor()  # first, while this process is small enough to fork
        with contextlib.ExitStack() as if_it_fails:
            if_it_fails.push(self)
            assignment.discard_generated_tests()
            _ = assignment.outline  # made once here, and not by every worker
            # Stock nbgrader, or git, may replace this release without a word.
            with contextlib.suppress(OSError):  # another command may be storing it too
                Archive(assignment).keep_release()
            course = assignment.course
            root = None if scheduler else course.root
            self._batch = Batch(root, assignment.name, _fingerprint(assignment), course.settings)
            if_it_fails.pop_all()
        # Local workers get ready while the caller opens the download and the gradebook.
        self._ready: list[Future[list[str]]] = []
        if not self._client:
            self._ready = [self._executor.submit(_prepare, self._batch) for _ in range(self._count)]

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()
        else:
            self._executor.shutdown(cancel_futures=True)
        self._temporary.cleanup()

    def warnings(self) -> list[str]:
        """Wait for the workers, and return their warnings about the assignment.

        Raise UserError if one of them cannot grade it.
        """
        if self._client:
            by_worker = list(self._client.run(_prepare, self._batch).values())
        else:
            by_worker = [ready.result() for ready in self._ready]
        return list(dict.fromkeys(warning for each in by_worker for warning in each))

    def grade(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, GradedSubmission]]:
        """Yield each job's result as it finishes. Few are queued at once, to bound the memory."""
        running: dict[Future[GradedSubmission], Job] = {}
        lost: list[Job] = []

        def collect_finished() -> Iterator[tuple[Job, GradedSubmission]]:
            for future in self._wait(running):
                job = running.pop(future)
                if future.cancelled() or not isinstance(future.exception(), UserError | None):
                    lost.append(job)
                else:
                    yield job, future.result()

        for job in jobs:
            running[self._submit(job)] = job
            if len(running) >= _QUEUED_PER_WORKER * self._count:
                yield from collect_finished()
        while running:
            yield from collect_finished()
        yield from self._retry_one_by_one(lost)

    def _retry_one_by_one(self, lost: list[Job]) -> Iterator[tuple[Job, GradedSubmission]]:
        """Grade lost jobs again, singly, so that one that kills its worker takes no other along."""
        for job in lost:
            (future,) = self._wait([self._submit(job)])
            try:
                yield job, future.result()
            except UserError:
                raise
            except Exception as error:
                yield job, report_grader_error(job.student_id, self._assignment, error)

    def _wait(self, futures: Collection[Future[GradedSubmission]]) -> set[Future[GradedSubmission]]:
        """Return those that have ended, once any has. Raise UserError if the cluster has gone."""
        while True:
            done = wait(futures, _QUIET_SECONDS, FIRST_COMPLETED).done
            if self._client and (not done or any(f.cancelled() or f.exception() for f in done)):
                require_workers(self._client)
            if done:
                return done

    def _submit(self, job: Job) -> Future[GradedSubmission]:
        """Queue a job, in a new pool if a worker's death has broken the old one."""
        try:
            return self._executor.submit(_grade, self._batch, job)
        except BrokenProcessPool:
            self._executor = self._start_executor()
            return self._executor.submit(_grade, self._batch, job)
        except Exception:
            if self._client:
                require_workers(self._client)
            raise

    def _start_executor(self) -> Executor:
        if self._client:
            executor: Executor = self._client.get_executor(pure=False)
            return executor
        # A real kernel's time limit is by the clock, so it needs every core, as under nbgrader.
        is_sandboxed = self._assignment.name not in self._assignment.course.settings.real_kernel
        return start_pool(self._temporary.name, pinned=is_sandboxed)
