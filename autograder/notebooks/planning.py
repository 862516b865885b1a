"""Decides which cells must run for the functions to be what "Run All" would make them."""

import __future__

import ast
import builtins
import functools
import marshal
import re
import symtable
import warnings
from dataclasses import dataclass, field

from autograder.notebooks.parsing import is_stub, parse
from autograder.notebooks.repair import Work
from autograder.notebooks.template import SETUP, Template
from autograder.sandbox.session import Statement

# Code that uses these can reach any variable without naming it.
_REFLECTION = {"eval", "exec", "globals", "locals", "vars", "dir", "sys", "inspect", "__main__"}
_DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


@dataclass
class Plan:
    statements: list[Statement] = field(default_factory=list)
    syntax_errors: dict[int, str] = field(default_factory=dict)  # by cell number


@dataclass(frozen=True)
class _Names:
    read: frozenset[str] = frozenset()
    bound: frozenset[str] = frozenset()


def plan(work: Work, template: Template) -> Plan:
    cells = [(p.number, p.cell.source, p.supplied) for p in work.pieces if p.cell.kind == "code"]
    setup = template.sources.get(SETUP, "")
    needed = _needed_cells(cells, _names(setup).bound, set(template.exercises))
    result, flags = Plan(), 0
    # The setup cell also runs first, in case it was deleted or moved.
    for number, source, supplied in [(0, setup, True), *needed]:
        tree = parse(source)
        if isinstance(tree, SyntaxError):
            result.syntax_errors[number] = _describe(tree)
            continue
        for node in tree.body:
            try:
                with warnings.catch_warnings(action="ignore"):
                    module = ast.Module([node], [])
                    code = compile(module, f"<cell {number}>", "exec", flags, dont_inherit=True)
            except (SyntaxError, RecursionError, MemoryError, ValueError) as error:
                result.syntax_errors[number] = _describe(error)
                if "'await'" in str(error):  # Jupyter allows it
                    continue
                break
            flags |= code.co_flags & __future__.annotations.compiler_flag
            stub_of = node.name if isinstance(node, ast.FunctionDef) and is_stub(node) else None
            defines = isinstance(node, _DEFINITIONS)
            result.statements.append(
                Statement(
                    number, node.lineno, source, marshal.dumps(code), supplied, defines, stub_of
                )
            )
    return result


def _needed_cells(
    cells: list[tuple[int, str, bool]], from_setup: frozenset[str], exercises: set[str]
) -> list[tuple[int, str, bool]]:
    """Every cell that the student touched, and the supplied cells that could affect those."""
    names = {number: _names(source) for number, source, _ in cells}
    chosen = {number for number, _, supplied in cells if not supplied}
    redefined = set().union(*(names[number].bound for number in chosen))
    while True:
        read = set().union(*(names[number].read for number in chosen))
        if read & _REFLECTION:
            return cells
        # A cell that merely mentions an array or a generator may change it.
        mutable = read - from_setup - exercises - (set(dir(builtins)) - redefined)
        wanted = exercises | read - (from_setup - redefined)
        more = {n for n, cell in names.items() if cell.bound & wanted or cell.read & mutable}
        if more <= chosen:
            return [cell for cell in cells if cell[0] in chosen]
        chosen |= more


@functools.lru_cache(maxsize=128)
def _names(source: str) -> _Names:
    """The notebook's variables that a cell, or any function in it, reads and binds."""
    tree = parse(source)
    if isinstance(tree, SyntaxError):
        return _Names()
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                tables = [symtable.symtable(source, "<cell>", "exec")]
            except SyntaxError:  # it has magics
                tables = [symtable.symtable(ast.unparse(tree), "<cell>", "exec")]
    except (SyntaxError, RecursionError):
        return _Names(read=frozenset(_REFLECTION))
    read, bound = set(), set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() or table.get_type() == "class":
                if symbol.is_referenced():
                    read.add(symbol.get_name())
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
    # symtable counts `a += 1` and `del a` as bindings alone, and `import *` as nothing.
    for node in ast.walk(tree) if re.search(r"[-+*/@%&|^<>]=|\bdel\b|import\s*\*", source) else ():
        if isinstance(node, ast.AugAssign | ast.Delete):
            read |= bound & {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            bound |= read
    return _Names(frozenset(read), frozenset(bound))


def _describe(error: Exception) -> str:
    if not isinstance(error, SyntaxError):
        return "the code is nested too deeply"
    line = f" in line {error.lineno}" if error.lineno else ""
    text = f": {error.text.strip()[:120]}" if error.text and error.text.strip() else ""
    return f"{error.msg[:200]}{line}{text}"
