"""Due dates, extensions and late penalties."""

import pytest
from support import LESSON, Notebook, nbgrader_gradebook

from autograder.errors import UserError

WHOLE = Notebook()
MOODLE = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade)\n"
)
GERMAN = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,"
    "Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)\n"
)
DUE = ("--due", "2027-03-01 23:59")


def handed_in(**times):
    return {f"HW_{who}_attempt_{time}_a.ipynb": WHOLE for who, time in times.items()}


@pytest.mark.parametrize(
    ("due", "times", "days"),
    [
        ("2026-10-31 20:00", ["2026-11-01-19-30-00", "2026-11-01-20-00-01"], ["1", "2"]),
        ("2027-03-13 20:00", ["2027-03-14-20-00-00", "2027-03-14-20-30-00"], ["1", "2"]),
    ],
)
def test_a_clock_change_moves_neither_a_day_nor_an_extension(room, due, times, days):
    room.configure(timezone="America/New_York", late_penalty_per_day=0.1)
    room.grade(handed_in(ann=times[0], bob=times[1]), "--due", due)
    assert list(room.column("days_late").values()) == days
    for student in ("ann", "bob"):
        room("extend", LESSON, student, "--days", 1)
    assert room.column("days_late") == {"ann": "0", "bob": "1"}


def test_grace_applies_without_a_regrade(room):
    room.configure(late_penalty_per_day=0.1)
    room.grade(handed_in(ann="2027-03-02-00-14-00", bob="2027-03-02-00-14-01"), *DUE)
    assert room.column() == {"ann": "8.2", "bob": "8.2"}
    room.configure(grace_minutes=15)
    assert room.column() == {"ann": "10.0", "bob": "8.2"}


def test_extensions_come_before_the_work_and_the_longer_counts(room):
    room.configure(late_penalty_per_day=0.1)
    assert "No student has the id 'ann' yet" in room("extend", "all", "ann", "--days", 2)
    room("extend", LESSON, "ann", "--days", 1)
    room("extend", LESSON, "bob", "--days", 1)
    room.grade(handed_in(ann="2027-03-04-12-00-00", bob="2027-03-04-12-00-00"), *DUE)
    assert room.column("days_late") == {"ann": "1", "bob": "2"}
    with nbgrader_gradebook(room.root) as book:
        assert book.find_submission(LESSON, "bob").extension.days == 1
    told = room("explain", LESSON, "ann")
    for fact in ("a.ipynb, from download.zip", "due at 2027-03-03 23:59", "standing", "1.8 points"):
        assert fact in told
    room("extend", "all", "ann", "--days", 0)
    room("extend", LESSON, "bob", "--days", 0)
    assert room.column("days_late") == {"ann": "2", "bob": "3"}


@pytest.mark.parametrize(
    ("header", "words", "time"),
    [
        (MOODLE, ["Submitted", "late", "Extension granted until", "Draft (not submitted)", "Yes"],
         "Wednesday, 3 March 2027, {}:00 AM"),
        (GERMAN, ["Abgegeben", "später", "Verlängert bis", "Entwurf (nicht abgegeben)", "Ja"],
         "Mittwoch, 3. März 2027, {}:00"),
    ],
    ids=["English", "German"],
)  # fmt: skip
def test_moodles_extensions_drafts_and_lateness_in_any_language(room, header, words, time):
    submitted, late, until, draft, yes = words
    statuses = {
        "a": f"{submitted} - 1 d {late}",
        "b": f"{submitted} -  - {until}: {time.format(11)}",
        "c": f"{submitted} - 1 h {late} - {until}: {time.format(9)}",
        "d": f"{draft} - ",
    }
    rows = [
        f'Participant {n},S {id_},{id_}@x.org,"{status}",,100,{yes},"{time.format(10)}",-\n'
        for n, (id_, status) in enumerate(statuses.items(), 1)
    ]
    entries = {
        f"S {id_}_{n}_assignsubmission_file/a.ipynb": WHOLE for n, id_ in enumerate(statuses, 1)
    }
    room.configure(late_penalty_per_day=0.1)
    assert "(d@x.org): This was not handed in" in room.grade(entries, sheet=header + "".join(rows))
    assert list(room.column("lms_late").values()) == ["late", "", "", ""]
    room("grade", LESSON, *DUE)
    assert list(room.column("days_late").values()) == ["2", "0", "1", "2"]
    assert "(d@x.org): Moodle does not call this late" in room.said

    rows[0] = rows[0].replace(statuses["a"], statuses["b"])  # granted after grading
    room.write("sheet.csv", header + "".join(rows))
    said = room("export", LESSON, "--sheet", "sheet.csv", "--output", "upload.csv")
    assert "Allow updating records" in said and room.column("days_late")["a@x.org"] == "0"


def test_a_due_date_from_formgrader_is_shown_in_the_courses_zone(room):
    room.configure(timezone="America/New_York")
    assert "Formgrader" not in room.grade(handed_in(ann="2027-03-01-20-00-00"), *DUE)
    with nbgrader_gradebook(room.root) as book:
        book.update_or_create_assignment(LESSON, duedate="2027-03-01T23:59 +0000")
    room.marks(LESSON)
    for said in (room.said, room("grade", LESSON)):
        assert "2027-03-01 18:59 EST" in said and "Formgrader" in said


@pytest.mark.parametrize(
    ("setting", "score"),
    [
        ("c.LateSubmissionPlugin.penalty_method = 'zero'", "0.0"),
        ("c.AssignLatePenalties.plugin_class = 'hourly_plugin.Hourly'", "7.0"),
    ],
)
def test_nbgraders_late_plugin_is_honoured(room, setting, score):
    room.write(
        "hourly_plugin.py",
        "from nbgrader.plugins import BasePlugin\nclass Hourly(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds): return seconds / 3600\n",
    )
    room.configure(setting)
    room.grade(handed_in(ann="2027-03-01-23-59-00", bob="2027-03-02-02-59-00"), *DUE)
    assert room.column() == {"ann": "10.0", "bob": score}
    room.configure(late_penalty_per_day=0.1)
    with pytest.raises(UserError, match="not both"):
        room("grade", LESSON)
