"""`canvas pull` and `push`, against a local stand-in for Canvas."""

import pytest
from canvas_server import TOKEN
from support import LESSON, Notebook

from autograder.errors import UserError
from autograder.lms.systems.canvas import api as canvas_api

WHOLE = {"work.ipynb": bytes(Notebook())}
DUE, LATE = "2027-03-01T12:00:00Z", "2027-03-02T11:00:00Z"


@pytest.fixture
def address(room, canvas):
    """Ann is on time and Bob late; Cy has a due date of her own, and Di is excused."""
    room.configure(late_penalty_per_day=0.1)
    address = canvas.add_assignment(2, DUE, points_possible=18)
    canvas.enrol(2, 1, "Ann")
    canvas.enrol(2, 2, "Bob")
    canvas.enrol(2, 3, "Cy", cached_due_date=LATE)
    canvas.enrol(2, 4, "Di", excused=True)
    for user, time in ((1, DUE), (2, LATE), (3, LATE)):
        canvas.submit(2, [user], WHOLE, time)
    return address


def held(canvas, field="entered_score"):
    return [entry[field] for entry in canvas.submissions[2].values()]


def test_push_asks_first_and_sends_only_final_marks_that_have_changed(room, canvas, address):
    said = room("canvas", "pull", LESSON, f"{address}/submissions?x=1")
    assert list(room.column().values()) == ["10.0", "8.2", "10.0", ""]
    assert room.column("status")["4"] == "excused"
    room.mark_the_rest("3")
    asked = room.answering("n\n", "canvas", "push", LESSON)
    assert "Bob (2): nothing -> 12.2, feedback" in asked.output and "still unmarked" in asked.output
    assert held(canvas) == [None] * 4
    said += room.answering("y\n", "canvas", "push", LESSON).output
    assert (held(canvas), held(canvas, "excused")[3]) == ([14, 12.2, None, None], True)

    room("extend", LESSON, "2", "--days", 1)
    room.mark_the_rest()
    canvas.submit(2, [3], WHOLE, "2027-03-05T00:00:00Z")
    assert "Canvas has newer work" in room("canvas", "push", LESSON, "--yes")
    assert held(canvas) == [14, 14, None, None]
    assert [len(canvas.feedback(2, user)) for user in (1, 2, 3)] == [1, 2, 0]
    written = [path.read_bytes() for path in room.root.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in content for content in [*written, said.encode()])


def test_our_late_penalty_is_never_added_to_canvass(room, canvas, address):
    canvas.has_late_policy = True
    room("canvas", "pull", LESSON, address)
    room.mark_the_rest()
    assert "its own late policy" in room("canvas", "push", LESSON, "--yes")
    assert (held(canvas)[1], held(canvas, "score")[1]) == (14, 4)
    assert "Late penalty" not in canvas.feedback(2, 2)[0]
    assert "nothing new" in room("canvas", "push", LESSON)


def test_a_groups_grade_neither_overwrites_a_members_own_nor_clears_an_excusal(
    room, canvas, address
):
    canvas.join(2, [1, 2, 4], {"id": 9, "name": "Team"})
    canvas.submit(2, [1], WHOLE, DUE)
    canvas.submit(2, [2], WHOLE, LATE)
    canvas.submit(2, [4], WHOLE, DUE)
    room("canvas", "pull", LESSON, address)
    room.mark_the_rest()
    assert "due different marks" in room("canvas", "push", LESSON, "--yes")
    assert held(canvas) == [None, None, 14, None]
    room("extend", LESSON, "2", "--days", 1)
    room("canvas", "push", LESSON, "--yes")
    assert (held(canvas), held(canvas, "excused")[3]) == ([14, 14, 14, None], True)


def test_a_time_out_is_tried_again_only_when_reading(room, canvas, address, monkeypatch):
    monkeypatch.setattr(canvas_api, "TIMEOUT", 0.7)
    canvas.faults = {("GET", 2): "stall", ("GET", 4): "refuse", ("PUT", 1): "stall"}
    room("canvas", "pull", LESSON, address)
    room.mark_the_rest()
    with pytest.raises(UserError, match="no answer"):
        room("canvas", "push", LESSON, "--yes")
    monkeypatch.setattr(canvas_api, "TIMEOUT", 60)
    room("canvas", "push", LESSON, "--yes")
    assert [len(canvas.feedback(2, user)) for user in (1, 2, 3)] == [1, 1, 1]


def test_a_pull_that_fails_half_way_changes_no_mark(room, canvas, address):
    room("canvas", "pull", LESSON, address)
    before = room.marks(LESSON)
    canvas.faults = {("GET", canvas.counts["GET"] + number): "refuse" for number in range(5, 20)}
    with pytest.raises(UserError, match="an error"):
        room("canvas", "pull", LESSON)
    assert room.marks(LESSON) == before


@pytest.mark.parametrize(
    ("token", "suffix", "message"),
    [
        ("", "", "Set CANVAS_TOKEN"),
        ("wrong", "", "refuses the token"),
        (TOKEN, "0", "finds nothing"),
        (TOKEN, "x", "from your browser"),
    ],
)
def test_a_wrong_call_names_its_cause(room, address, monkeypatch, token, suffix, message):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    with pytest.raises(UserError, match=message):
        room("canvas", "pull", LESSON, address + suffix)


@pytest.mark.parametrize("before", ["", " "])
def test_an_address_that_would_send_the_token_in_the_clear_is_refused(before):
    with pytest.raises(UserError, match="https"):
        canvas_api.CanvasAssignment(f"{before}http://canvas.example.edu/courses/1/assignments/2")
