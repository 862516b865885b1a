"""Finds marks that may have been lost to the grader's surroundings, and not to a mistake."""

import platform
import re
import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from autograder.sandbox.limits import REFUSAL
from autograder.sandbox.statements import Mishap
from autograder.student.judging.verdict import Verdict

# Names and arguments that some recent versions of Python and its libraries have, and some lack.
_COME_AND_GONE = """in1d trapz trapezoid row_stack product cumproduct alltrue sometrue asscalar
matvec vecmat vecdot unstack cumulative_sum tostring ptp itemset newbyteorder math sumprod fma
batched iteritems applymap get_cmap simps cumtrapz pinv2 load_boston root_mean_squared_error
newshape interpolation squared normalize sym_pos sparse"""
_NAMES = "|".join(_COME_AND_GONE.split())
_VERSIONED = re.compile(
    rf"(has no attribute|cannot import name|unexpected keyword argument) '({_NAMES})'"
    r"|was removed in|was a deprecated alias|'DataFrame' object has no attribute 'append'"
    r"|module 'numpy' has no attribute '(float|int|object|str|complex)'"
)
_ONE_ENTRY = re.compile(
    r"only 0-dimensional arrays|setting an array element with a sequence\.?$", re.M
)
_NEW_SYNTAX = re.compile(
    r"SyntaxError: .*(f-string|\b[fF][rR]?[\"']|: (def|class) \w+\[|: type \w+)"
)
_PACKAGE = re.compile(r"No module named ('[\w.]+')|with (Import|ModuleNotFound)Error")
_ABSENT = re.compile(r"\b(FileNotFound|Permission|EOF|URL|Connection|OS|Import)Error\b")
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_RAISED = re.compile(r"raised: +.*|fails, with .*")


def doubted(verdict: Verdict, mishaps: Sequence[Mishap], has_saved_tick: bool) -> Verdict:
    """The verdict, flagged and saying so if the fault may not be the student's."""
    if verdict.status == "passed" or verdict.doubt:
        return verdict
    error = " ".join(match[0] for match in _RAISED.finditer(verdict.message))
    reason = _reason(error) or _earlier_reason(verdict, error, mishaps)
    if not reason and has_saved_tick and re.search(r"(Attribute|Type|Runtime)Error", error):
        reason = "its check passed on the student's machine, but it stops with an error here"
    if not reason:
        return verdict
    said = f"This may be no mistake of yours: {reason}. It has been flagged for your marker."
    said = said.replace("the student's", "your")
    # General advice on an error would be false here. What was seen still stands.
    seen = [remark for remark in verdict.remarks if _RAISED.search(remark) or not error]
    findings = verdict.findings if verdict.credit else ()
    return replace(verdict, findings=findings, remarks=(said, *seen), doubt=reason)


def _reason(error: str) -> str:
    here = f"Python {platform.python_version()} with NumPy {np.__version__}"
    if missing := _PACKAGE.search(error):
        return f"the grader lacks {missing[1] or 'something'}, a package that it uses"
    if _ONE_ENTRY.search(error):
        return (
            f"if the array has just one entry, it is a matter of version, since older NumPy takes "
            f"that for a number and the grader has {here}"
        )
    if _VERSIONED.search(error) or (sys.version_info < (3, 12) and _NEW_SYNTAX.search(error)):
        return f"it looks like a matter of version, and the grader has {here}"
    if _ABSENT.search(error):
        return "it needs a file, a program, the keyboard or the network, which the grader lacks"
    return (
        "it calls an earlier, wrong answer in a way that we cannot answer"
        if REFUSAL in error
        else ""
    )


def _earlier_reason(verdict: Verdict, error: str, mishaps: Sequence[Mishap]) -> str:
    """Whether a statement that did not run here could have made the difference."""
    undefined = _UNDEFINED.search(error)
    for mishap in mishaps if verdict.status != "not_attempted" else ():
        text = mishap.statement.text
        where = f"line {mishap.statement.line} of cell {mishap.statement.cell}"
        if mishap.cause == "magic" and re.match(r"\s*[\w, ]+=\s*[!%]", text):
            return f"{where} takes a value from a shell command or a magic, which did not run"
        if mishap.cause == "timed_out" and "=" in text and (not undefined or undefined[1] in text):
            return f"{where}, which it may need, {mishap.said}"
        is_needed = undefined and re.search(rf"\b{undefined[1]}\b|import \*", text)
        if is_needed and (reason := _reason(mishap.said)):
            return f"{where} did not run, as {reason}"
    return ""
