"""Judges a function that returns tables: rows are matched by position, and columns by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..key import Key
from ..probing.probe import Outcome
from ..probing.traits import Traits
from ..values.frames import is_series, is_table
from .calls import judge_calls
from .verdict import Verdict


def judge_tables(key: Key, outcomes: Sequence[Outcome], traits: Traits) -> Verdict:
    """As for any function, once the outcomes are in the plain form of the key's results."""
    return judge_calls(key, [replace(each, value=plain(each.value)) for each in outcomes], traits)


def plain(value: Any) -> Any:
    """The same with each table's rows numbered from 0, and its columns sorted."""
    if isinstance(value, list | tuple):
        return type(value)(map(plain, value))
    if is_table(value):
        order = sorted(range(value.shape[1]), key=lambda at: str(value.columns[at]))
        return value.iloc[:, order].reset_index(drop=True)
    return value.reset_index(drop=True) if is_series(value) else value
