"""`export` replaces only its own files, fills the right column, and leaves no page behind."""

import stat

import pytest
from support import LESSON, RIDGE, Notebook

from autograder.errors import UserError

WORK = {"doeann_11_5_a.ipynb": Notebook()}


def canvas(*titles, cells=""):
    columns = ",".join(f"{title} ({number})" for number, title in enumerate(titles, 1))
    points = "Points Possible,," + ",18" * len(titles)
    return f"Student,ID,Section,{columns}\n{points}\nAnn Doe,11,A,{cells}\n"


def upload(room, *options):
    return room("export", LESSON, "--sheet", "sheet.csv", "--output", "upload.csv", *options)


def test_only_an_unedited_export_is_replaced(room):
    room.grade(WORK, sheet=canvas("Least squares"))
    room.write("groups.csv", "student_id,group\n11,A\n")
    room("export", LESSON, "--output", "edited.csv")
    room.write("edited.csv", (room.root / "edited.csv").read_text().replace("10.0", "17.0"))
    (room.root / "link.csv").symlink_to("sheet.csv")
    for name in (
        "sheet.csv",
        "link.csv",
        "groups.csv",
        "edited.csv",
        "source/07_capstone/cars.csv",
    ):
        before = (room.root / name).read_bytes()
        for command in (
            ["export", LESSON, "--sheet", "sheet.csv"],
            ["export", LESSON],
            ["export"],
            ["feedback", LESSON],
        ):
            with pytest.raises(UserError, match="kept as it is"):
                room(*command, "--output", name)
        assert (room.root / name).read_bytes() == before


def test_marks_are_never_written_where_a_handout_would_take_them_in(room):
    room.grade(WORK)
    for step in ("source", "release"):
        with pytest.raises(UserError, match="can go to students"):
            room("export", LESSON, "--output", f"{step}/{LESSON}/marks.csv")


@pytest.mark.parametrize("mended", ["least_squares.py", "common/conventions.py"])
def test_an_export_names_marks_from_before_the_lesson_was_mended(room, mended):
    room.grade(WORK | {"roebob_12_6_a.ipynb": Notebook()})
    with (room.root / "lessons" / mended).open("a") as module:
        module.write("\nMENDED = True\n")
    room.grade(WORK)
    for lesson in ([LESSON], []):
        room.marks(*lesson)
        assert "has changed since 1 of its submissions" in room.said
    room("grade", LESSON)
    room.marks(LESSON)
    assert "has changed" not in room.said


def test_an_export_keeps_its_permissions_and_any_link_to_it(room):
    room.grade(WORK)
    room("export", LESSON, "--output", "private.csv")
    (room.root / "private.csv").chmod(0o600)
    (room.root / "marks.csv").symlink_to("private.csv")
    room("excuse", LESSON, "11")
    room.marks(LESSON)
    assert "excused" in (room.root / "private.csv").read_text()
    assert stat.S_IMODE((room.root / "private.csv").stat().st_mode) == 0o600


def test_a_column_in_doubt_is_asked_for_once_and_always_named(room):
    room.grade(WORK, sheet=canvas("Midterm exam", cells="EX"))
    assert room.column("status") == {"11": "needs_marking"}
    with pytest.raises(UserError, match=r"--column.*'Midterm exam \(1\)'"):
        upload(room)
    room.write("sheet.csv", canvas("Least squares", "First week"))
    assert "'Least squares (1)'" in upload(room)
    assert "'First week (2)'" in upload(room, "--column", "first week")
    room.write("sheet.csv", canvas("Least squares", "Renamed", cells=",EX"))
    assert "'Renamed (2)'" in upload(room)
    assert room.column("status") == {"11": "excused"}
    room.write("sheet.csv", canvas("Least squares"))
    with pytest.raises(UserError, match="the column that you chose"):
        upload(room)


def test_the_notebooks_heading_may_stand_in_the_title(room):
    room.grade(
        {"doeann_11_5_a.ipynb": Notebook(RIDGE)},
        sheet=canvas("Lesson 4: Ridge regression"),
        lesson=RIDGE,
    )
    assert "Ridge regression (1)" in room(
        "export", RIDGE, "--sheet", "sheet.csv", "--output", "u.csv"
    )


def test_a_sheet_past_the_limit_is_refused_unread(room):
    with (room.root / "sheet.csv").open("wb") as file:
        file.truncate(2**40)  # which takes no space, and cannot be read into memory
    for command in (
        ["export", "--output", "u.csv", "--sheet"],
        ["grade", "--sheet"],
        ["grade", "--groups"],
    ):
        with pytest.raises(UserError, match="larger than 10 MB"):
            room(command[0], LESSON, *command[1:], "sheet.csv")


def test_no_page_keeps_an_old_mark_after_an_extension_an_excusal_or_a_term_export(room):
    def pages():
        names = (
            f"feedback/ann/{LESSON}/{LESSON}.html",
            f"reports/{LESSON}.html",
            "reports/term.html",
        )
        return [(room.root / name).read_text("utf-8") for name in names]

    room.configure(late_penalty_per_day=0.1)
    room.write(f"submitted/ann/{LESSON}/{LESSON}.ipynb", Notebook())
    room.write(f"submitted/ann/{LESSON}/timestamp.txt", "2027-03-03 10:00:00.0 UTC")
    room("grade", LESSON, "--due", "2027-03-01 12:00")
    room.marks()
    assert all("6.4" in page for page in pages())
    room("extend", "all", "ann", "--days", 1)
    assert all("8.2" in page and "6.4" not in page for page in pages())
    room.configure(late_penalty_per_day=0.2)
    assert room.marks()["ann"][LESSON] == "6.4" and all("6.4" in page for page in pages())
    assert room.sql("select late_submission_penalty from submitted_notebook") == [(3.6,)]
    room("excuse", LESSON, "ann")
    assert not any("6.4" in page for page in pages()) and "You are excused" in pages()[0]


def test_an_older_download_does_not_replace_a_newer_module(room):
    notebook = Notebook().add("from mine import predict")
    room.grade({"doeann_11_8_a.ipynb": notebook, "doeann_11_9_mine.py": b"predict = max"})
    older = {"doeann_11_4_a.ipynb": notebook, "doeann_11_5_mine.py": b"predict = min"}
    assert "Passed over older work" in room.grade(older)


@pytest.mark.parametrize(
    "names",
    [
        ("doeann_11_5_a.ipynb", "doeann_11_9_a.ipynb"),
        ("HW_11_attempt_2027-03-01-10-00-00_a.ipynb", "HW_11_attempt_2027-03-02-10-00-00_a.ipynb"),
    ],
    ids=["by Canvas's ids", "by the times"],
)
def test_an_older_download_does_not_replace_newer_work(room, names):
    room.grade({names[1]: Notebook()})
    room.mark_the_rest()
    assert "Passed over older work" in room.grade({names[0]: Notebook().stub("q_ones")})
    assert room.column() == {"11": "14.0"}
