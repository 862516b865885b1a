"""No part of a twin's right option can be told by how often the other options repeat it."""

import re
from collections import Counter

import pytest
from support import LESSONS
from twins import options_of


@pytest.mark.parametrize("lesson", LESSONS[:6])
def test_options_that_pick_from_a_list_name_each_item_equally_often(run_lesson, lesson):
    for cell, text in run_lesson(lesson).text.items():
        options = " ".join(options_of(text).values())
        if cell.startswith("ask_answer_") and " only." in options:
            counts = Counter(re.findall(r"\d", options))
            assert len(set(counts.values())) == 1, cell
