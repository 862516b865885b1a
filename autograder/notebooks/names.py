"""Which of the notebook's variables a cell reads and binds."""

import ast
import functools
import re
import symtable
import warnings
from dataclasses import dataclass

from autograder.notebooks.parsing import parse

# Code that uses these can reach any variable without naming it.
REFLECTION = {"eval", "exec", "globals", "locals", "vars", "dir", "sys", "inspect", "__main__"}


@dataclass(frozen=True)
class Names:
    """Global names, in a cell or in any function that it defines."""

    read: frozenset[str] = frozenset()
    bound: frozenset[str] = frozenset()


@functools.lru_cache(maxsize=128)
def names_in(source: str) -> Names:
    """The notebook's variables that a cell, or any function in it, reads and binds."""
    tree = parse(source)
    if isinstance(tree, SyntaxError):
        return Names()
    try:
        tables = [_table(source, tree)]
    except (SyntaxError, RecursionError):
        return Names(read=frozenset(REFLECTION))
    read, bound = set(), set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() or table.get_type() == "class":
                if symbol.is_referenced():
                    read.add(symbol.get_name())
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
    return _with_updates(source, tree, read, bound)


def _table(source: str, tree: ast.Module) -> symtable.SymbolTable:
    with warnings.catch_warnings(action="ignore"):
        try:
            return symtable.symtable(source, "<cell>", "exec")
        except SyntaxError:  # it has magics
            return symtable.symtable(ast.unparse(tree), "<cell>", "exec")


def _with_updates(source: str, tree: ast.Module, read: set[str], bound: set[str]) -> Names:
    # symtable counts `a += 1` and `del a` as bindings alone, and `import *` as nothing.
    for node in ast.walk(tree) if re.search(r"[-+*/@%&|^<>]=|\bdel\b|import\s*\*", source) else ():
        if isinstance(node, ast.AugAssign | ast.Delete):
            read |= bound & {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            bound |= read
    return Names(frozenset(read), frozenset(bound))
