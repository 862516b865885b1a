"""A whole term, with its policy set after all the grading. The percentages are worked by hand."""

import re
from datetime import datetime, timedelta

import pytest
from classroom import Classroom
from ordinary import Homework, answer, asserts, course_of, write_notebook

from autograder.errors import UserError

# Each lesson is worth 10 points, and gives whatever `x` is. `week2` is due before `week1`.
CELLS = [answer("x", "x = 10"), asserts("test", "x", points=10)]
DUE = {
    "week1": datetime(2026, 9, 14, 12),
    "week2": datetime(2026, 9, 7, 12),
    "week3": datetime(2026, 9, 21, 12),
    "exam": datetime(2026, 10, 5, 12),
    "resit": datetime(2026, 11, 2, 12),
    "ps1": datetime(2999, 1, 1, 12),
}
WORK = {  # the score, and the days late
    "ann": {"week1": (10, 2), "week2": (8, 2), "week3": (9, 0), "exam": (7, 0), "ps1": (1, -9)},
    "bob": {"week1": (6, 0), "week3": (8, 4), "exam": (3, 0), "resit": (6, 0)},
    "cy": {"week1": (5, 3), "week2": (9, 0), "week3": (7, 1), "exam": (9, 0), "resit": (4, 0)},
}


@pytest.fixture
def room(tmp_path, own_process):
    for lesson in DUE:
        write_notebook(tmp_path / "source" / lesson / "hw.ipynb", CELLS)
    course, room = course_of(tmp_path, CELLS), Classroom(tmp_path)
    for lesson, due in DUE.items():
        entries = {}
        for student in (each for each in WORK if lesson in WORK[each]):
            score, days = WORK[student][lesson]
            time = due + timedelta(days=days, hours=-1)
            name = f"{lesson}_{student}_attempt_{time:%Y-%m-%d-%H-%M-%S}_hw.ipynb"
            entries[name] = Homework(course, lesson=lesson).set("x", f"x = {score}")
        room.grade(entries, "--due", str(due), lesson=lesson)
    return room


def words(room, path):
    return " ".join(re.sub(r"<[^>]*>", " ", (room.root / path).read_text("utf-8")).split())


def test_a_term_with_every_policy(room):
    room("extend", "week3", "bob", "--days", 2)
    room("excuse", "week1", "cy")
    room.configure(weights={"exam": 30}, drop_lowest=1, slip_days=3, resits={"resit": "exam"})
    room.configure(late_penalty_per_day=0.1)
    columns = ("percent", "slip_days_used", "total", "max_total", "missing", "week1")
    assert {name: [row[each] for each in columns] for name, row in room.marks().items()} == {
        # week2 takes two slip days, so week1 loses a point. Dropping the exam helps her most.
        "ann": [f"{100 * (8 + 9 + 9) / 30:.2f}", "3", "34.0", "50.0", "", "9.0"],
        # His extension leaves two days for his slip days, and his resit counts. week2 is dropped.
        "bob": [f"{100 * (6 + 8 + 3 * 6) / 50:.1f}", "2", "20.0", "50.0", "week2", "6.0"],
        # Excused work takes no slip days, and a worse resit changes nothing. week3 is dropped.
        "cy": [f"{100 * (9 + 3 * 9) / 40:.1f}", "1", "25.0", "40.0", "", ""],
    }
    told = room("explain", "week3", "bob")
    assert "exam: 3 of 10; resit resit: 6 of 10; 60% from the resit, with weight 30" in told
    assert "(30 × 60% + 10 × 60% + 10 × 80%) / 50 = 64%" in told
    report = words(room, "reports/term.html")
    assert "(30 × 60% + 10 × 60% + 10 × 80%) / 50 = 64%" in report
    behind = report.partition("falling behind")[2].partition("Mistakes")[0]
    assert "Nothing handed in" not in behind and "cy" not in behind
    assert "2 not yet due" in words(room, "reports/ps1.html")
    assert (
        "Due: 2026-09-23 12:00 UTC, with your extension of 2 days. "
        "Handed in: 2026-09-25 11:00 UTC. Slip days left after this lesson: 1."
    ) in words(room, "feedback/bob/week3/hw.html")
    assert "You are excused" in words(room, "feedback/cy/week1/hw.html")

    # An extension in one lesson gives slip days back to another, at once.
    room("extend", "week2", "ann", "--days", 2)
    assert "10 of 10 points" in words(room, "feedback/ann/week1/hw.html")

    write_notebook(room.root / "source" / "week4" / "hw.ipynb", CELLS)
    room.write("submitted/ann/week4/hw.ipynb", "{}")
    ann = room.marks()["ann"]
    assert (ann["percent"], ann["ungraded"]) == ("", "week4")
    room.configure(weights={"exma": 30})
    with pytest.raises(UserError, match="names exma, which is no lesson. Did you mean exam"):
        room.marks()
