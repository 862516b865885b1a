"""Reads a twin's options from the Markdown that asks it."""

import re


def options_of(question):
    return dict(re.findall(r"^- \*\*\((\w)\)\*\* (.*)$", question, re.MULTILINE))
