"""Rewrites an expression by a rule such as `A + B -> A - B`. A capital stands for anything."""

import ast
from typing import Any

Bound = dict[str, Any]


class Rule:
    """A pattern, and what may be put in its place: `old -> new | other new`."""

    def __init__(self, kind: str, text: str) -> None:
        old, new = text.split(" -> ")
        self.kind, self.pattern = kind, _parsed(old)
        self.templates = [_parsed(each) for each in new.split(" | ")]

    def rewrites(self, node: ast.AST, **given: ast.AST) -> list[Any]:
        """The new nodes, if the pattern fits. They share the old one's parts."""
        bound: Bound = dict(given)
        if not _fits(self.pattern, node, bound):
            return []
        return [_filled(template, bound, node) for template in self.templates]


def rules(**texts: str) -> list[Rule]:
    """Rules by kind, one to a line."""
    return [
        Rule(kind.replace("_", "-"), line.strip())
        for kind, text in texts.items()
        for line in text.strip().splitlines()
    ]


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _fits(pattern: Any, node: Any, bound: Bound) -> bool:
    if type(pattern) is ast.Name and pattern.id.isupper():
        bound[pattern.id] = node
        return isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Starred)
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, list):
        return len(pattern) == len(node) and all(_fits(*two, bound) for two in zip(pattern, node))
    if not isinstance(pattern, ast.AST):
        return bool(pattern == node)
    return all(_fits(getattr(pattern, n), getattr(node, n), bound) for n in pattern._fields)


def _filled(template: Any, bound: Bound, at: ast.AST) -> Any:
    if type(template) is ast.Name and template.id in bound:
        return bound[template.id]
    if isinstance(template, list):
        return [_filled(each, bound, at) for each in template]
    if not isinstance(template, ast.AST) or not template._fields:
        return template
    parts = (_filled(getattr(template, name), bound, at) for name in template._fields)
    return ast.copy_location(type(template)(*parts), at)
