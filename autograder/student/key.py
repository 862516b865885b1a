"""An exercise's answer key: cases, and what each known mistake returns on them. Data only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .values import Value, decode, encode

# In a mistake's outputs, in place of a value:
RAISES = "raises "  # followed by the exception's name
UNSTABLE = "unstable"  # rounding decides the result, so any outcome fits


def is_unstable(output: object) -> bool:
    return isinstance(output, str) and output == UNSTABLE


@dataclass(frozen=True)
class Case:
    name: str
    arguments: tuple[Any, ...]
    expected: Value
    tolerance: float
    public: bool = True


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, and the share of the marks that it leaves."""

    id: str
    credit: float
    advice: str


@dataclass(frozen=True)
class Symptom:
    """What a function returns, case by case, when it has exactly these mistakes."""

    findings: tuple[Finding, ...]
    outputs: Sequence[Value]


@dataclass(frozen=True)
class Key:
    name: str
    parameters: tuple[str, ...]
    returns: str
    needs_floats: bool
    hints: tuple[str, ...]
    cases: tuple[Case, ...]  # the public ones come first
    symptoms: tuple[Symptom, ...]

    def public(self) -> "Key":
        """The part that students may have."""
        count = sum(case.public for case in self.cases)
        symptoms = tuple(replace(s, outputs=s.outputs[:count]) for s in self.symptoms)
        return replace(self, cases=self.cases[:count], symptoms=symptoms)

    def to_json(self) -> dict[str, Any]:
        cases = [
            vars(case) | {"arguments": encode(case.arguments), "expected": encode(case.expected)}
            for case in self.cases
        ]
        symptoms = [
            {
                "findings": [vars(f) for f in symptom.findings],
                "outputs": encode(tuple(symptom.outputs)),
            }
            for symptom in self.symptoms
        ]
        return vars(self) | {"cases": cases, "symptoms": symptoms}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Key":
        cases = (Case(**{name: decode(v) for name, v in case.items()}) for case in data["cases"])
        symptoms = (
            Symptom(tuple(Finding(**f) for f in symptom["findings"]), decode(symptom["outputs"]))
            for symptom in data["symptoms"]
        )
        return cls(
            data["name"],
            tuple(data["parameters"]),
            data["returns"],
            data["needs_floats"],
            tuple(data["hints"]),
            tuple(cases),
            tuple(symptoms),
        )
