"""A lesson as the gradebook sees it: its notebooks, and the parts that carry points."""

from collections.abc import Iterable
from dataclasses import replace

from autograder.notebooks.template import Part, Template


class Outline:
    """Where a lesson has several notebooks, a part's name begins with its notebook's."""

    def __init__(self, name: str, templates: Iterable[Template]) -> None:
        self.name = name
        self.templates = {template.name: template for template in templates}
        self.parts: dict[str, Part] = {}
        for template in self.templates.values():
            for part in template.parts.values():
                full_name = self.full_name(template.name, part.name)
                self.parts[full_name] = replace(part, name=full_name)

    def full_name(self, notebook: str, part: str) -> str:
        """What reports call a notebook's part."""
        return f"{notebook}/{part}" if len(self.templates) > 1 else part

    @property
    def automatic(self) -> dict[str, float]:
        """The points of each part that the grader marks."""
        return {name: part.points for name, part in self.parts.items() if not part.by_hand}
