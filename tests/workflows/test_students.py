"""The roster, groups, and the term's table and report."""

import lms_rules
import pytest
from support import LESSON, RIDGE, Notebook, mark_by_hand

from autograder.errors import UserError

WHOLE, PART = Notebook(), Notebook().stub("normal_equation")
FILE = f"{LESSON}.ipynb"


def test_a_merge_loses_nothing_and_holds_for_later_work(room):
    room.grade({"old.ipynb": Notebook().set("q_valley", "Another."), "new.ipynb": PART})
    mark_by_hand(room.root, "old", "q_ones", 2, "Same answer")
    mark_by_hand(room.root, "old", "q_valley", 1, "Other answer")
    room("extend", "all", "old", "--days", 3)
    with pytest.raises(UserError, match="--keep"):
        room("students", "merge", "old", "new")
    assert room.column() == {"new": "6.0", "old": "13.0"}
    room("students", "merge", "old", "new", "--keep", "new")
    assert room.column() == {"new": "8.0"}
    told = room("explain", LESSON, "old")
    assert all(fact in told for fact in ("Same answer", "Other answer", "extension of 3 days"))
    kept = (room.root / "attempts" / "new" / LESSON).iterdir()
    assert sorted(b"Another." in path.read_bytes() for path in kept) == [False, True]
    assert "It came in as old" in room("attempts", LESSON, "old")

    room.grade({"old.ipynb": WHOLE})
    assert room.column() == {"new": "12.0"}
    room.write(f"submitted/old/{LESSON}/{FILE}", PART)  # as `nbgrader collect` would
    room.write(f"submitted/old/{LESSON}/timestamp.txt", "2027-03-01 10:00:00.0 UTC")
    room("grade", LESSON)
    assert room.column() == {"new": "8.0"}


def test_a_merge_may_keep_the_old_ids_work_or_make_a_new_id(room):
    room.grade({"old.ipynb": WHOLE, "new.ipynb": PART})
    mark_by_hand(room.root, "old", "q_ones", 2)
    room("students", "merge", "old", "new", "--keep", "old")
    room("students", "merge", "new", "newer")
    assert room.column() == {"newer": "12.0"} and "was old" in room("students", "list")


def test_a_merge_warns_when_an_excusal_now_hides_work(room):
    room.grade({"new.ipynb": WHOLE, "other.ipynb": WHOLE})
    room.write(f"submitted/old/{RIDGE}/{RIDGE}.ipynb", Notebook(RIDGE))
    room("excuse", LESSON, "old")
    assert f"`autograder excuse {LESSON} new --undo`" in room("students", "merge", "old", "new")
    assert "excused" not in room("students", "merge", "other", "another")


def test_reading_makes_no_gradebook(room):
    (room.root / "gradebook.db").unlink(missing_ok=True)
    assert "There are no students yet" in room("students", "list")
    assert not (room.root / "gradebook.db").exists()


def test_a_removal_asks_and_then_leaves_nothing(room):
    sheet = 'Student,ID,Section,HW (9)\n"Zebedee, Quill",770077,A,\n"Doe, Ann",11,A,\n'
    own = Notebook().set("q_ones", "Unmistakable words.")
    entries = {"zebedeequill_770077_5_a.ipynb": own, "doeann_11_6_a.ipynb": PART, "770077.txt": b""}
    room.grade(entries, sheet=sheet)
    room("extend", "all", "770077", "--days", 3)
    room.marks()
    room.write(f"reports/{LESSON}-similar.html", "770077")
    room.sql("create table autograder_other (submission_id, note)")
    room.sql("insert into autograder_other select id, student_id from submitted_assignment")
    asked = room.answering("n\n", "students", "remove", "770077")
    assert asked.exit_code == 1 and "submitted" in asked.output and len(room.column()) == 2

    assert room.answering("y\n", "students", "remove", "770077").exit_code == 0
    for name in ("download.zip", "sheet.csv", "marks.csv"):
        (room.root / name).unlink()
    lesson_files = ("source", "release", "solutions", "lessons")
    for path in room.root.rglob("*"):
        is_ours = path.is_file() and path.relative_to(room.root).parts[0] not in lesson_files
        content = path.read_bytes() * is_ours if is_ours else b""
        assert "770077" not in path.name
        assert not [word for word in (b"770077", b"Zebedee", b"Unmistakable") if word in content], (
            path
        )
    assert room.sql("select note from autograder_other") == [("11",)]
    assert room.column() == {"11": "6.0"}


def test_a_group_is_marked_once_unless_a_member_is_given_a_mark_of_their_own(room):
    groups = room.write("groups.csv", "student_id,group\nann,Team A\nbob,Team A\ncy,Team A\n")
    room.grade({"Team A/work.ipynb": WHOLE, "di/work.ipynb": WHOLE}, "--groups", groups)
    mark_by_hand(room.root, "bob", "q_ones", 2, "Well put")
    room("grade", LESSON)
    assert room.column("q_ones") == {"ann": "2.0", "bob": "2.0", "cy": "2.0", "di": ""}
    assert "given to bob for the group" in room("explain", LESSON, "ann")
    room("feedback", LESSON, "--output", "feedback.zip")
    pages = lms_rules.entries(room.root / "feedback.zip")
    assert len(pages) == 4 and b"Well put" in pages[f"cy-{LESSON}-feedback.html"]
    mark_by_hand(room.root, "ann", "q_ones", 1)
    assert room.column("q_ones") == {"ann": "1.0", "bob": "2.0", "cy": "", "di": ""}
    with pytest.raises(UserError, match="not an earlier export"):
        room("feedback", LESSON, "--output", "download.zip")


def test_a_group_keeps_its_marks_when_the_member_who_was_given_them_is_removed(room):
    groups = room.write("groups.csv", "student_id,group\nann,Team A\nbob,Team A\ncy,Team A\n")
    room.grade({"Team A/work.ipynb": WHOLE, "di/work.ipynb": WHOLE}, "--groups", groups)
    mark_by_hand(room.root, "bob", "q_ones", 2, "Well put")
    mark_by_hand(room.root, "bob", "check_predict", 0.5)
    mark_by_hand(room.root, "ann", "q_valley", 0, "Too vague")
    before = room.column()
    room("students", "remove", "bob", "--yes")
    assert room.column() == {"ann": "11.5", "cy": "11.5", "di": "10.0"}
    assert room.column().items() < before.items()
    mark_by_hand(room.root, "ann", "q_valley", 1, "Better than I thought")
    told = room("explain", LESSON, "cy")
    assert "Well put" in told and "Better than I thought" in told


def test_a_group_keeps_its_marks_when_the_member_who_was_given_them_hands_in_alone(room):
    groups = room.write("groups.csv", "student_id,group\nann,Team A\nbob,Team A\n")
    room.grade({"Team A/work.ipynb": PART, "di/work.ipynb": WHOLE}, "--groups", groups)
    mark_by_hand(room.root, "bob", "check_normal_equation", 1)
    mark_by_hand(room.root, "bob", "check_predict", 0.5)
    room.grade({"Team A/work.ipynb": WHOLE, "di/work.ipynb": WHOLE}, "--groups", groups)
    room.marks(LESSON)
    assert room.said.count("normal_equation changed after it was marked") == 2
    assert "other work, but not ann" in room.grade({"Bob.ipynb": Notebook().stub("predict")})
    assert room.column("predict") == {"ann": "0.5", "bob": "0.0", "di": "1.0"}


def test_an_upload_is_never_written_over_the_download_or_the_gradebook(room):
    room.grade({"a_1_5_a.ipynb": WHOLE}, sheet="Student,ID,Section,Lesson 1 (9)\nA,1,A,\n")
    for name in ("download.zip", "gradebook.db", "nbgrader_config.py", "sheet.csv"):
        with pytest.raises(UserError, match="Choose another name"):
            room("export", LESSON, "--sheet", "sheet.csv", "--output", name)
    for name in ("upload", "upload"):
        assert "Wrote" in room("export", LESSON, "--sheet", "sheet.csv", "--output", name)


def test_feedback_that_the_lms_cannot_return_is_listed(room):
    room.grade(
        {"a_11_5_a.ipynb": WHOLE, "b_12_6_essay.pdf": b"%PDF", "c_13_7_link_me.ipynb": WHOLE}
    )
    room("grade", LESSON, room.write("11.ipynb", PART))  # by e-mail
    said = room("feedback", LESSON, "--output", "feedback.zip")
    attachments = {"11": {"5": "a.ipynb"}, "13": {"7": "link_me.ipynb"}}
    assert lms_rules.canvas_feedback(room.root / "feedback.zip", attachments).keys() == {"11", "13"}
    assert "(12): Canvas cannot return this" in said


def test_the_term_tells_blanks_apart_and_names_mistakes_that_persist(room):
    def forgetful(lesson, name):
        return Notebook(lesson).body(name, "pass")

    sheet = "Student,ID,Section,Least squares (9)\nA,1,A,\nB,2,A,EX\nC,3,A,\nD,4,A,\n"
    room.grade({"a_1_5_a.ipynb": forgetful(LESSON, "predict"), "d_4_6_a.ipynb": b"{"}, sheet=sheet)
    room.grade({"a_1_7_a.ipynb": forgetful(RIDGE, "ridge_loss")}, lesson=RIDGE)
    stored = (room.root / "gradebook.db").read_bytes()
    rows = room.marks()
    reasons = ["unmarked", "excused", "missing", "ungraded"]
    assert [[why for why in reasons if LESSON in row[why]] for row in rows.values()] == [
        [why] for why in reasons
    ]
    assert [row[LESSON] + row["total"] for row in rows.values()][1:] == ["", "", ""]
    page = (room.root / "reports" / "term.html").read_text("utf-8")
    assert f"1 in {LESSON}, 1 in {RIDGE}" in page and "1 made it again" in page
    assert (room.root / "gradebook.db").read_bytes() == stored


def test_work_that_is_loose_in_submitted_is_graded_at_first_and_listed_later(room):
    room.write("submitted/ann.ipynb", WHOLE)
    room("grade", LESSON)
    room.write(f"submitted/bob/{FILE}", WHOLE)
    assert f"bob/{FILE}: not in" in room("grade", LESSON) and room.column() == {"ann": "10.0"}


def test_a_moodle_groups_id_is_never_taken_for_a_participants(room):
    sheet = "Identifier,Full name,Email address,Grade\nParticipant 7,Al Roe,al@x.org,\n"
    room.grade({"Al Roe_7_assignsubmission_file/a.ipynb": WHOLE}, sheet=sheet)
    room.grade({"Team B_7_assignsubmission_file/a.ipynb": PART})
    assert room.column()["al@x.org"] == "10.0"


def test_a_brightspace_student_is_one_student_with_or_without_a_sheet(room):
    sheet = "Username,Last Name,First Name,End-of-Line Indicator\n#jd,Doe,Jane,#\n"
    name = "31-9 - Jane Doe - Oct 10, 2025 1022 AM/a.ipynb"
    room.grade({name: PART})
    mark_by_hand(room.root, "31", "q_ones", 2)
    room.grade({name: PART}, sheet=sheet)
    room.grade({name: WHOLE})
    assert room.column() == {"jd": "12.0"}


def test_a_known_students_folder_is_theirs_whatever_its_files_are_called(room):
    assert "not in the gradebook" not in room.grade({"ann.ipynb": PART})
    room.write("mail/Ann/final.ipynb", WHOLE)
    room.write("mail/Ann/helper.py", "x = 1")
    assert "not in the gradebook" not in room("grade", LESSON, "mail")
    assert room.column() == {"ann": "10.0"}
    assert "are now students: anne." in room.grade({"anne.ipynb": WHOLE})


def test_work_under_a_login_and_under_the_lms_id_is_pointed_out_until_they_are_merged(room):
    sheet = "Student,ID,SIS Login ID\nDoe,7,bob\nRoe,8,cy\n"
    advice = "`autograder students merge Bob 7`"
    room.grade({"Bob.ipynb": PART})
    assert advice in room.grade({"doe_7_1_a.ipynb": WHOLE}, sheet=sheet)
    assert advice in room("export", "--output", "term.csv")
    room("students", "merge", "Bob", "7", "--keep", "7")
    assert "two ids" not in room("export", "--output", "term.csv")


def test_explain_names_the_download_of_the_file_that_was_graded(room):
    for name, upload, work in (("first", 1, WHOLE), ("second", 2, "{")):
        room.write(f"{name}/doe_7_{upload}_a.ipynb", work)
        room("grade", LESSON, name)
    told = room("explain", LESSON, "7")
    assert "from first." in told and "It stands in for attempt 2 of 2" in told
