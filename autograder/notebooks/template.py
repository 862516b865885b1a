"""A lesson's notebook as it was released, against which submissions are read."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.notebooks.reading import Cell

CHECK_PREFIX = "check_"
SETUP = "setup"


@dataclass(frozen=True)
class Part:
    """Something in a notebook that carries points: an exercise, a test or a written question."""

    name: str
    notebook: str
    points: float
    by_hand: bool
    grade_cell: str  # the id under which the gradebook keeps its mark
    answer_cell: str | None  # the same for its comment; tests of one answer share it
    prompt: str  # the Markdown that asks for it


class Template:
    def __init__(self, name: str, notebook: dict[str, Any]) -> None:
        self.name, self.notebook = name, notebook
        self.cells: dict[str, dict[str, Any]] = {}
        self.exercises: dict[str, float] = {}
        self.questions: dict[str, float] = {}
        self.prompts: dict[str, str] = {}  # the id of the cell before each question
        previous = ""
        for cell in notebook["cells"]:
            marks = cell["metadata"].get("nbgrader", {})
            label = marks.get("grade_id") or cell["id"]
            self.cells[label] = cell
            if marks.get("grade") and marks.get("solution"):
                self.questions[label], self.prompts[label] = marks["points"], previous
            elif marks.get("grade") and label.startswith(CHECK_PREFIX):
                self.exercises[label.removeprefix(CHECK_PREFIX)] = marks["points"]
            elif marks.get("grade") or marks.get("task"):
                raise UserError(
                    f"{name}: the cell {label} has points, so it must be a manually graded answer "
                    f"or a test whose id is {CHECK_PREFIX}<function>."
                )
            previous = label
        if orphans := [exercise for exercise in self.exercises if exercise not in self.cells]:
            raise UserError(f"{name}: give the answer cell of {orphans[0]} the id {orphans[0]}.")
        self.sources = {label: "".join(cell["source"]) for label, cell in self.cells.items()}
        self.parts: dict[str, Part] = {}
        for label in self.cells:
            if label in self.questions:
                points, prompt = self.questions[label], self.sources.get(self.prompts[label], "")
                self.parts[label] = Part(label, name, float(points), True, label, label, prompt)
            elif label in self.exercises:
                points, check = float(self.exercises[label]), CHECK_PREFIX + label
                self.parts[label] = Part(label, name, points, False, check, label, "")
        self._supplied = {
            source.strip(): label
            for label, source in self.sources.items()
            if label not in self.exercises and label not in self.questions
        }
        names = "|".join(map(re.escape, self.exercises))
        self._definition = re.compile(rf"^[ \t]*def\s+({names})\b|^({names})\s*=(?!=)", re.M)

    @classmethod
    def read(cls, path: Path) -> "Template":
        try:
            return cls(path.stem, json.loads(path.read_bytes()))
        except (ValueError, KeyError) as error:
            raise UserError(f"{path} is damaged. Run `autograder build`.") from error

    @property
    def automatic_points(self) -> float:
        return float(sum(self.exercises.values()))

    def supplied_label(self, cell: Cell) -> str | None:
        """The id of the supplied cell that this one is an unchanged copy of."""
        return self._supplied.get(cell.source.strip())

    def defined_in(self, source: str) -> list[str]:
        """The exercises that some code appears to define, even if it does not parse."""
        return [function or value for function, value in self._definition.findall(source)]

    def likeness(self, cells: Sequence[Cell]) -> int:
        """How many of this lesson's exercises and supplied cells are among these cells."""
        defined = {name for cell in cells for name in self.defined_in(cell.source)}
        return 3 * len(defined) + len(set(filter(None, map(self.supplied_label, cells))))


def recognise(cells: Sequence[Cell], templates: Collection[Template]) -> Template | None:
    best = max(templates, key=lambda template: template.likeness(cells), default=None)
    return best if best and best.likeness(cells) else None
