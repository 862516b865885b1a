"""Filing puts the attempt that counts where nbgrader looks for it: in its folders and its rows."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from autograder.course.assignment import Assignment
from autograder.gradebook import submitted
from autograder.gradebook.accommodations import Accommodation, read_accommodations
from autograder.gradebook.attempt_store import AttemptFiles, describe_uploads, write_attempts
from autograder.gradebook.attempts import SECRET, AttemptResult, Attempts, identify_files
from autograder.gradebook.automatic_marks import Gradebook
from autograder.gradebook.counting import AttemptPolicy
from autograder.gradebook.group_marks import keep_shared_marks, read_shared_marks
from autograder.gradebook.lateness import LatePolicy
from autograder.gradebook.queries import StoredSubmission
from autograder.gradebook.records import Origin
from autograder.gradebook.slip_days import read_slip_days
from autograder.gradebook.submission_update import IncomingSubmission
from autograder.grading.batch import Job
from autograder.grading.file_selection import Upload
from autograder.grading.results import AnswerDigests, GradedSubmission

_PER_TRANSACTION = 50


@dataclass(frozen=True)
class Filing:
    """A filing is one student's work whose files are in place, and whose rows are not yet."""

    incoming: IncomingSubmission
    attempts: Attempts


def list_jobs(assignment: Assignment, student: str, attempts: Attempts) -> Iterator[Job]:
    """Yield a job for each attempt. All are graded, so that any of them can come to count."""
    store = AttemptFiles(assignment, student)
    uploads = {each.key: store.read(each) for each in attempts.arrived}
    for key in uploads:
        chain = attempts.list_with_predecessors(key)
        yield Job(student, [uploads[each.key] for each in chain], key, bool(attempts[key].receipt))


class Filer:
    """A filer files the graded attempts at one assignment. The caller holds the course's lock."""

    def __init__(self, book: Gradebook, stored: Mapping[str, StoredSubmission]) -> None:
        self._book, self.assignment, self._stored = book, book.assignment, stored
        slip_days = read_slip_days(book.database, book.course)
        self._late_policy = LatePolicy(self.assignment, book.assignment_row.duedate, slip_days)
        self._policy = AttemptPolicy(self.assignment, self._late_policy)
        self._accommodations = read_accommodations(book.database, self.assignment.name)

    def file_gradings(
        self, student: str, attempts: Attempts, gradings: Mapping[str, GradedSubmission]
    ) -> Filing:
        """Note the new gradings of a student's attempts, and file the one that counts.

        Any attempt that is not among them must have a grading that has been kept.
        """
        store = AttemptFiles(self.assignment, student)
        completed = {key: self._note_result(attempts, key, each) for key, each in gradings.items()}
        for key, graded in completed.items():
            if len(attempts.arrived) > 1 or attempts[key].receipt:
                store.write_grading(key, graded)
        counting = self._policy.choose(student, attempts, self._due(student))
        assert counting, "every attempt has been graded"
        if counting.key not in completed and (kept := store.read_grading(counting.key)):
            completed[counting.key] = kept
        return self._place(student, attempts, counting.key, completed)

    def file_another(self, student: str, attempts: Attempts) -> Filing | None:
        """File the attempt that should count now, as it was last graded. Return None if it was not.

        A setting or a due date may have changed since then.
        """
        counting = self._policy.choose(student, attempts, self._due(student))
        store = AttemptFiles(self.assignment, student)
        if not (counting and all(each.result for each in attempts.eligible)):
            return None
        if not (graded := store.read_grading(counting.key)):
            return None
        return self._place(student, attempts, counting.key, {counting.key: graded})

    def store(self, filings: Iterable[Filing], is_fresh: bool = True) -> list[str]:
        """Store filings, some to a transaction, and return a line for each student with a change.

        `is_fresh` says that they have been graded with the answer key as it is now.
        """
        changes, rest, shared = [], iter(filings), {}
        if any(each.record and each.record.origin.group for each in self._stored.values()):
            shared = read_shared_marks(self._book.database, self._book.assignment_row.id, None)
        while batch := list(itertools.islice(rest, _PER_TRANSACTION)):
            attempts = {each.incoming.student_id: each.attempts for each in batch}
            write_attempts(self._book.database, self.assignment.name, attempts)
            changes += self._book.store([each.incoming for each in batch], is_fresh)
            for student, each in attempts.items():
                submitted.finish_replacing(self.assignment.folder("submitted", student))
                AttemptFiles(self.assignment, student).drop_receipts(each)
        keep_shared_marks(self._book, shared)
        return changes

    def _due(self, student: str) -> datetime | None:
        accommodation = self._accommodations.get(student, Accommodation())
        return self._late_policy.timing(self._stored.get(student), accommodation).due

    def _note_result(
        self, attempts: Attempts, key: str, graded: GradedSubmission
    ) -> GradedSubmission:
        """Note an attempt's result beside it, and return its grading with nothing left open.

        Each chosen file is known by its attempt's age and its index there.
        """
        attempt, chain = attempts[key], attempts.list_with_predecessors(key)
        if graded.report.status != "graded":
            # Keep the file that the report is about, and let a marker's marks belong to it.
            names, path = [each.name for each in attempt.files], graded.report.path
            first = f"{min(self._book.outline.templates)}.ipynb"
            chosen = {first: (0, names.index(path))} if path in names else {}
            digests = dict.fromkeys(self._book.outline.parts, AnswerDigests(attempt.identity))
            graded = replace(graded, chosen=chosen, digests=digests)
        newest = min((age for age, _ in graded.chosen.values()), default=0)
        scores = {each.name: each.score for each in graded.report.exercises}
        replaced_by = chain[newest].key if newest else ""
        result = AttemptResult(
            status=graded.report.status,
            scores=scores,
            edition=graded.edition,
            replaced_by=replaced_by,
            is_flagged=bool(graded.review_flags),
            early_scores=graded.early.scores if graded.early else {},
        )
        addresses = (chain[age].files[index].address for age, index in graded.chosen.values())
        origin = replace(attempt.origin, address=next(addresses, "") or attempt.origin.address)
        attempts.update(key, result=result, origin=origin)
        return graded

    def _place(
        self, student: str, attempts: Attempts, key: str, gradings: Mapping[str, GradedSubmission]
    ) -> Filing:
        """Write an attempt's files to submitted/ and autograded/."""
        graded, time = gradings[key], attempts.graded_as(key).time
        self._fill_folder(student, attempts, key, graded)
        submitted.write_timestamp(self.assignment.folder("submitted", student), time)
        submitted.write_marking_copies(self.assignment, student, graded.notebooks)
        previous_key, attempts.counted = attempts.counted, key
        outgoing = gradings.get(previous_key)
        flags = [*graded.review_flags, *_flag_gains_after_disclosure(attempts)]
        incoming = IncomingSubmission(
            student_id=student,
            graded=replace(graded, notebooks={}, review_flags=flags),
            origin=_combine_origins(attempts),
            timestamp=time,
            outgoing=outgoing and replace(outgoing, notebooks={}),
            notice=_describe_switch(attempts, previous_key),
        )
        return Filing(incoming, attempts)

    def _fill_folder(
        self, student: str, attempts: Attempts, key: str, graded: GradedSubmission
    ) -> None:
        """Put the files that were graded into submitted/, and note what that folder then holds."""
        attempt, store = attempts[key], AttemptFiles(self.assignment, student)
        is_there = attempt.is_in_place and attempts.in_folder == attempt.identity
        needs_earlier_files = any(age for age, _ in graded.chosen.values())
        # What a student or the exchange put there is left as it is, with its names and folders.
        if needs_earlier_files or not is_there:
            wanted = _read_chosen(store, attempts, key, graded)
            submitted.replace_originals(
                self.assignment.folder("submitted", student), wanted, store.keep
            )
            paths = {PurePosixPath(name): content for name, content in wanted.items()}
            uploads = [Upload(p.name, c, folder=str(p.parent)) for p, c in paths.items()]
            attempts.in_folder = identify_files(describe_uploads(uploads))
        attempts.filed = attempts.in_folder


def _read_chosen(
    store: AttemptFiles, attempts: Attempts, key: str, graded: GradedSubmission
) -> dict[str, bytes]:
    """Return the files that were graded, by the names that they ran under, and any receipt."""
    chain = attempts.list_with_predecessors(key)
    chosen = {name: chain[age].files[index] for name, (age, index) in graded.chosen.items()}
    chosen |= {each.name: each for each in attempts.graded_as(key).files if each.name == SECRET}
    uploads = {name: store.read_file(each) for name, each in chosen.items()}
    return {name: upload.content for name, upload in uploads.items() if not upload.problem}


def _flag_gains_after_disclosure(attempts: Attempts) -> list[str]:
    """Return a review flag if the counting attempt gains where its student had seen the marks."""
    counted = attempts.graded_as(attempts.counted)
    earlier = attempts.in_order[: attempts.number(counted.key) - 1]
    last: dict[str, float] = {}  # the marks of the last attempt that was made blind
    for each in earlier:
        # The first attempt with any marks is always blind.
        if each.result and each.result.scores and not (last and each.follows_disclosure):
            last = each.result.scores
    if not (counted.follows_disclosure and (result := counted.result) and last):
        return []
    held = (name for name in result.scores if name not in result.early_scores)
    if not (gains := ", ".join(name for name in held if result.scores[name] > last.get(name, 0))):
        return []
    return [
        f"Check the mark for {gains}: it rose in attempt {attempts.number(counted.key)}, which "
        "came in after the student had been shown the marks that were held back."
    ]


def _combine_origins(attempts: Attempts) -> Origin:
    """Return the origin of the attempt that counts, with the address of the newest from an LMS.

    That is where the student looks for their feedback.
    """
    origin = attempts[attempts.counted].origin
    graded = attempts.graded_as(attempts.counted).origin
    newest = next((e.origin for e in reversed(attempts.eligible) if e.origin.lms), origin)
    return replace(
        origin,
        source=graded.source,
        lms=newest.lms,
        address=newest.address,
        flagged_late=graded.flagged_late,
        flagged_on_time=graded.flagged_on_time,
    )


def _describe_switch(attempts: Attempts, previous_key: str) -> str:
    """Say which attempt counts now, if that is news: it is not simply the one that came last."""
    if attempts.counted in (previous_key, attempts.arrived[-1].key) or not previous_key:
        return ""
    return f"attempt {attempts.number(attempts.counted)} of {len(attempts.arrived)} counts now"
