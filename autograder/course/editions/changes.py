"""This module compares two editions of a notebook, to find the changes that bear on each part."""

import difflib
import functools
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from autograder.course.editions.edition import DATASETS, Edition, describe_check
from autograder.notebooks.handout import is_same_data
from autograder.notebooks.question_cells import find_question
from autograder.notebooks.template import WITHHELD, Part, Template, nbgrader_metadata
from autograder.notebooks.tested_answers import find_tested_answers
from autograder.notebooks.wording import Definition, find_used, is_same_wording, split_code

_SALTED = re.compile(r"sha1\(.*b.[0-9a-f]{16}\b")  # nbgrader's HASHED AUTOTEST
_DEFINITION = re.compile(r"^(def|class) ", re.MULTILINE)
_HASH = re.compile(r"\b[0-9a-f]{16,}\b")


@dataclass(frozen=True)
class Change:
    """This says how one part differs from what an earlier edition had."""

    old: Part | None  # None if that edition had no such part, or only the answer that it tests
    is_added: bool = False
    wording: tuple[str, str] | None = None  # the question before and after, if it asks otherwise
    has_other_check: bool = False
    has_other_points: bool = False
    inputs: tuple[str, ...] = ()  # the changed files and supplied code that it visibly uses
    is_uncertain: bool = False  # something else has changed, and only a run can tell if it matters

    @property
    def reasons(self) -> list[str]:
        """Return a clause for each change that is known to bear on the part."""
        if self.is_added:
            return ["it is new"]
        changed = {"its question": self.wording, "its check": self.has_other_check}
        changed |= {"its worth in points": self.has_other_points} | dict.fromkeys(self.inputs, True)
        return [f"{what} has changed" for what, has_changed in changed.items() if has_changed]


@functools.lru_cache(maxsize=64)
def find_changes(old: Edition, new: Edition, notebook: str) -> dict[str, Change]:
    """Return the change to each part of a notebook that has one, by the part's new name."""
    if not (template := new.templates.get(notebook)):
        return {}
    if notebook not in old.templates:
        return dict.fromkeys(template.parts, Change(None, is_added=True))
    comparison = _Comparison(old, new, notebook)
    changes = {name: comparison.compare(part) for name, part in template.parts.items()}
    return {name: each for name, each in changes.items() if each.reasons or each.is_uncertain}


def find_removed(old: Edition, new: Edition, notebook: str) -> list[str]:
    """Return the names of the parts of a notebook that only the old edition has."""
    before, after = old.templates.get(notebook), new.templates.get(notebook)
    if not (before and after):
        return list(before.parts) if before else []
    comparison = _Comparison(old, new, notebook)
    kept = list(map(comparison.find_old_part, after.parts.values()))
    return [name for name, part in before.parts.items() if part not in kept]


@functools.lru_cache(maxsize=64)
def pair_cells(old: Template, new: Template) -> dict[str, str]:
    """Return, by an old cell's label, that of the new cell with its id, its text or its place."""
    shared = {n for n in old.cells if n in new.cells and old.has_id(n) and new.has_id(n)}
    before, after = ([n if n in shared else t.sources[n] for n in t.cells] for t in (old, new))
    pairs = {label: label for label in shared}
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        free = [label for label in list(new.cells)[new_start:new_end] if label not in shared]
        for label in (each for each in list(old.cells)[start:end] if each not in shared):
            if alike := [each for each in free if _role(new, each) == _role(old, label)]:
                pairs[label] = max(alike, key=functools.partial(_likeness, old.sources[label], new))
                free.remove(pairs[label])
    return pairs


def _role(template: Template, label: str) -> tuple[object, ...]:
    """Return a cell's type, and whether it is an answer, carries points or is a task."""
    cell = template.cells[label]
    flags = (bool(nbgrader_metadata(cell).get(each)) for each in ("solution", "grade", "task"))
    return cell["cell_type"], *flags


def _likeness(text: str, template: Template, label: str) -> float:
    return difflib.SequenceMatcher(None, text.split(), template.sources[label].split()).ratio()


class _Comparison:
    """This compares one notebook, and the files beside it, in two editions."""

    def __init__(self, old: Edition, new: Edition, notebook: str) -> None:
        self._editions, self._notebook = (old, new), notebook
        self._old, self._new = old.templates[notebook], new.templates[notebook]
        self._old_labels = {new: old for old, new in pair_cells(self._old, self._new).items()}
        self._files = [name for name, digest in old.files.items() if new.files.get(name) != digest]

    def find_old_part(self, part: Part) -> Part | None:
        """Return what a part was. An exercise must keep its name, since answers define that."""
        if part.is_declared:
            old = self._old.parts.get(part.name)
            return old if old and old.is_declared else None
        label = self._old_labels.get(part.grade_cell)
        old = self._old.parts.get(label or "")
        return old if old and old.is_manual == part.is_manual else None

    def compare(self, part: Part) -> Change:
        """Return how a part of the new edition has changed."""
        old, labels = self.find_old_part(part), _find_answers(self._new, part)
        old_labels = [self._old_labels[each] for each in labels if each in self._old_labels]
        is_test = not (part.is_manual or part.is_declared)
        if not (old or (is_test and len(old_labels) == len(labels))):
            return Change(None, is_added=True)
        if old and len(old_labels) < len(labels):
            old_labels = _find_answers(self._old, old)
        before, after = _list_asking(self._old, old_labels), _list_asking(self._new, labels)
        wording = _join(self._old, before), _join(self._new, after)
        is_same = is_same_wording(*wording) and (
            _describe_extras(self._old, before) == _describe_extras(self._new, after)
        )
        if part.is_manual and old and old.name != part.name and not is_same:
            return Change(None, is_added=True)  # another question has taken its place
        tests = self._old.sources[old.grade_cell] if old else "", self._new.sources[part.grade_cell]
        return Change(
            old,
            wording=None if is_same else wording,
            has_other_check=not (part.is_manual or self._is_same_check(part, *tests)),
            has_other_points=bool(old and old.points != part.points),
            inputs=self._find_changed_inputs(part, old_labels, f"{wording[0]}\n{tests[0]}"),
            is_uncertain=not part.is_manual and self._has_other_changes(*tests),
        )

    def _is_same_check(self, part: Part, old_test: str, new_test: str) -> bool:
        """Return whether a part's visible tests and public cases are as they were."""
        if self._new.cells[part.grade_cell]["metadata"].get(WITHHELD):
            return True
        if _SALTED.search(new_test):  # it has another salt in every release
            old_test, new_test = _HASH.sub("0", old_test), _HASH.sub("0", new_test)
        old, new = (each.checks.get(self._notebook, {}).get(part.name) for each in self._editions)
        has_same_key = not (old and new) or is_same_data(describe_check(old), describe_check(new))
        return has_same_key and split_code(old_test) == split_code(new_test)

    def _has_other_changes(self, old_test: str, new_test: str) -> bool:
        """Return whether any file, supplied code or salt has changed, near a part or not."""
        has_other_salt = _SALTED.search(new_test) and old_test != new_test
        return bool(self._files or has_other_salt or self._has_other_code)

    @functools.cached_property
    def _has_other_code(self) -> bool:
        old, new = (_list_supplied(each, list(each.cells)) for each in (self._old, self._new))
        return old != new

    def _find_changed_inputs(self, part: Part, labels: list[str], asked: str) -> tuple[str, ...]:
        """Return the changed files and code that a part may use, going by the names in its text.

        A written answer is tied only to the files that its question names, or a changed data file
        would flag every one. A declared function is given its inputs, so its check decides.
        """
        if part.is_manual:
            return tuple(name for name in self._files if _is_named(name, asked))
        if part.name in self._new.callables or not labels:
            return ()
        old, new = self._editions
        order = list(self._old.cells)
        above = order[: max(map(order.index, labels)) + 1]
        text = "\n".join([*(self._old.sources[n] for n in above), asked, *old.modules.values()])
        found = [name for name in self._files if name not in old.modules and _is_named(name, text)]

        # What was run since the last part may show a value to be given, under no name.
        graded = {each.grade_cell for each in self._old.parts.values()}
        start = max((at + 1 for at, label in enumerate(above) if label in graded), default=0)
        nearby = [each for each in _list_supplied(self._old, above[start:]) if not each.is_import]
        if all(_DEFINITION.search(self._old.sources[label]) for label in labels):
            nearby = []
        origins = dict.fromkeys(_list_supplied(self._old, above), "the supplied code")
        for name, code in old.modules.items():
            origins |= dict.fromkeys(split_code(code), "its data set" if name == DATASETS else name)
        used = find_used(origins, "\n".join([asked, *(each.text for each in nearby)]))
        kept = set(_list_supplied(self._new, list(self._new.cells)))
        kept.update(each for code in new.modules.values() for each in split_code(code))
        found += [origins[s] for s in [*nearby, *used] if s not in kept and not s.is_import]
        return tuple(dict.fromkeys(found))


def _find_answers(template: Template, part: Part) -> list[str]:
    """Return the labels of the cells in which a part is answered, or of a task's own cell."""
    if part.is_manual or part.is_declared:
        return [part.answer_cell or part.grade_cell]
    return find_tested_answers(template, part, {})


def _list_asking(template: Template, answers: list[str]) -> list[str]:
    """Return the labels of the cells that say what these answers should be, stubs included."""
    asking = {label for each in answers for label in [*find_question(template, each), each]}
    return [label for label in template.cells if label in asking]


def _join(template: Template, labels: list[str]) -> str:
    return "\n".join(template.sources[label] for label in labels)


def _describe_extras(template: Template, labels: list[str]) -> list[object]:
    """Return the code and the pasted pictures in some cells, in which no difference is a typo."""
    found: list[object] = []
    for label in labels:
        cell = template.cells[label]
        found += split_code(template.sources[label]) if cell["cell_type"] == "code" else []
        found += cell.get("attachments", {}).values()
    return found


def _list_supplied(template: Template, labels: list[str]) -> list[Definition]:
    """Return the statements in those of these cells that are neither answers nor tests."""
    supplied = (n for n in labels if _role(template, n) == ("code", False, False, False))
    return [each for label in supplied for each in split_code(template.sources[label])]


def _is_named(file: str, text: str) -> bool:
    """Return whether a text names a file, or a folder or pattern by which code could find it."""
    path = PurePosixPath(file)
    patterns = [re.escape(path.name), rf"[\"']{re.escape(path.stem)}[\"']"]
    if path.suffix:
        patterns.append(rf"[*}}\"']{re.escape(path.suffix)}\b")
    patterns += [rf"[\"'`]{re.escape(each)}/?[\"'`*]" for each in path.parent.parts]
    return bool(re.search("|".join(patterns), text))
