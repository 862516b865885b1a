"""Moodle's own formats."""

import re
from datetime import datetime

import pytest
from lms_samples import (
    MARKS,
    MOODLE,
    MOODLE_HEADER,
    NB,
    ZONE,
    files,
    fill,
    moodle_worksheet,
    target_in,
)

from autograder.lms.columns import ColumnSearch
from autograder.lms.filling import Mark, fill_sheet
from autograder.lms.systems import read_sheet

pytestmark = pytest.mark.fast


@pytest.mark.parametrize("joint", ["/", "_/", "_", "/sub/"])
def test_moodle(load_download, joint):
    names = [
        f"Jane O'Doe_11_assignsubmission_file{joint}{NB}",
        f"Participant_12_assignsubmission_onlinetext{joint}onlinetext.html",
    ]
    assert files(load_download(names)) == {"11": [[NB]], "12": [["onlinetext.html"]]}
    sheet = MOODLE_HEADER + "Participant 11,Jane ODoe,J@u.edu,Submitted - 2 hours late,,10,-\n"
    download = load_download(names, sheet + "Participant 12,Al Roe,a+b@u.edu,,,10,-\n")
    al, jane = download.submissions
    assert (download.lms.name, jane.student_id, jane.lms_id) == ("Moodle", "j@u.edu", "11")
    assert (jane.attempts[0].late, al.attempts[0].late, al.name) == (True, False, "Al Roe")
    assert re.fullmatch(r"a_b@u\.edu-\w{10}", al.student_id)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Monday, 5 October 2026, 3:04 PM", 5),
        ("2026-10-05 15:04", 5),
        ("25/10/2026 15:04", 25),
        ("05/10/2026 15:04", None),
        ("5 October 2026", None),
        ("October 2026, 15:04", None),
        ("Montag, 5. Oktober 2026, 15:04", 5),
        ("lundi 5 octobre 2026, 15:04", 5),
        ("lunes, 5 de octubre de 2026, 15:04", 5),
        ("dilluns, 5 d’octubre 2026, 15:04", 5),
        ("poniedziałek, 5 października 2026, 15:04", 5),
        ("ponedjeljak, 5. listopada 2026., 15:04", 5),
        ("maanantaina 5. lokakuuta 2026, 15.04", 5),
        ("2026年 10月 5日(月曜日) 15:04", 5),
        ("5 listopada 2026, 15:04", None),  # November in Polish
        ("Jumatatu, 5 Oktoba 2026, 15:04", None),
    ],
)
def test_moodle_times(load_download, text, day):
    sheet = MOODLE_HEADER + f'Participant 1,Jo,j@u.edu,,,10,"{text}"\n'
    [jo] = load_download([f"Jo_1_assignsubmission_file/{NB}"], sheet).submissions
    assert jo.attempts[0].timestamp == (day and datetime(2026, 10, day, 15, 4, tzinfo=ZONE))
    assert bool(jo.notes) == (day is None)


def test_a_moodle_id_under_another_name_never_reaches_that_row(load_download, tmp_path):
    sheet = MOODLE_HEADER + "Participant 1,Jo Doe,j@u.edu,,,10,-\n"
    [group] = load_download([f"Team_1_assignsubmission_file/{NB}"], sheet).submissions
    assert (group.student_id, group.lms_id) == ("Team_1", "")
    assert "Jo Doe" in group.notes[0]
    mark = Mark(group.student_id, group.lms_id, 1, 1)
    read = read_sheet(tmp_path / "sheet.csv")
    assert fill_sheet(read, read.find_column(ColumnSearch("04_ridge")), [mark])[0].decode() == sheet


@pytest.mark.parametrize(
    "folders",
    [
        ["Team B_7"],  # 7 is also Al's participant id
        ["Team B-Cy Poe_9"],
        ["Team B-Cy Poe_9", "Team B-Di Ash-Roe_10"],
    ],
)
def test_a_moodle_groups_work_goes_to_each_member(load_download, folders):
    sheet = "Identifier,Full name,Status,Group,Grade\nParticipant 7,Al,,Team A,\n"
    sheet += "Participant 9,Cy Poe,,Team B,\nParticipant 10,Di Ash-Roe,,Team B,\n"
    download = load_download([f"{folder}_assignsubmission_file/{NB}" for folder in folders], sheet)
    assert files(download) == {"9": [[NB]], "10": [[NB]]}
    assert [(each.group, each.notes) for each in download.submissions] == [("Team B", [])] * 2


def test_a_moodle_folder_with_a_groups_name_in_front_needs_no_group_column(load_download):
    sheet = MOODLE_HEADER + "Participant 9,Cy Poe,cy@u.edu,,,10,2026-10-05 15:04\n"
    assert list(files(load_download([f"Team B-Cy Poe_9_assignsubmission_file/{NB}"], sheet))) == [
        "cy@u.edu"
    ]


def test_a_shared_address_identifies_nobody(load_sheet):
    sheet = load_sheet(MOODLE.replace("jn@", "jdoe@"))
    assert [person.student_id for person in sheet.people] == ["11", "12"]
    assert fill(sheet, Mark("jdoe@uni.edu", "", 1, 1))[0] == {}


def test_a_locked_grade_is_left_alone(load_sheet):
    locked = MOODLE.replace("Yes", "No", 1)
    filled, [warning] = fill(load_sheet(locked), *MARKS)
    assert filled == {"12": "20"}
    assert "cannot be changed" in warning


def test_the_address_wins_on_another_assignments_sheet(load_sheet):
    marks = Mark("jdoe@uni.edu", "12", 5, 10), Mark("gone@uni.edu", "12", 9, 10)
    filled, warnings = fill(load_sheet(MOODLE), *marks)
    assert filled == {"11": "10"}
    assert "gone@uni.edu" in warnings[0] and "this assignment" in warnings[1]


@pytest.mark.parametrize("workflow", ["", "In Bewertung;"])
def test_moodle_in_german(load_sheet, workflow):
    text = (
        "ID;Vollständiger Name;Matrikelnummer;E-Mail-Adresse;Status;Bewertung;Bestwertung;"
        f"{workflow and 'Workflow;'}Bewertung kann geändert werden;Zuletzt geändert (Abgabe)\n"
        f"Teilnehmer/in11;Jörg Weiß;701;jw@uni.de;Abgegeben;{{}};20,00;{workflow}Ja;-\n"
        f"Teilnehmer/in12;Eva Roth;702;er@uni.de;Abgegeben;3,00;20,00;{workflow}Nein;-\n"
    )
    sheet = load_sheet(text)
    assert (sheet.people[0].student_id, sheet.people[0].name) == ("jw@uni.de", "Jörg Weiß")
    assert sheet.cell(sheet.people[0], "status") == "Abgegeben"
    assert fill_sheet(sheet, target_in(sheet), MARKS)[0].decode() == text.format("10,5")


def test_a_translated_worksheet_keeps_a_first_student_whose_row_is_odd(load_sheet):
    sheet = load_sheet(
        "ID;Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Kann geändert werden\n"
        "Teilnehmer/in11;Jörg Weiß;jw@uni.de;Abgegeben;-;20,00;Ja\n"
        "Teilnehmer/in12;Eva Roth;er@uni.de;Abgegeben;3,00;20,00;Ja\n"
    )
    assert [person.student_id for person in sheet.people] == ["jw@uni.de", "er@uni.de"]


def read_entries(sheet):
    given = sheet.read_accommodations(ColumnSearch("04_ridge"), ZONE)
    times = [(each.changed_at, each.due, each.listed_due) for each in given.entries.values()]
    return [[time and f"{time:%d %H:%M}" for time in each] for each in times], given.warnings


OVERRIDDEN = moodle_worksheet(
    {"submitted": "03 10:00", "override": "03 09:00", "graded": "14 09:00"},
    {"submitted": "02 10:00", "extension": "04 12:00"},
    due="01 12:00",
)
ENTRIES = [["14 09:00", None, "03 09:00"], ["02 10:00", "04 12:00", "01 12:00"]]


@pytest.mark.parametrize("status", ["Status", "Hali"])
@pytest.mark.parametrize("above", ["", "Woche 4\n"])
def test_overrides_and_times_are_found_in_a_translated_worksheet(load_sheet, status, above):
    header = f"a,b,c,{status},d,e,f,g,h,i,j,k,l\n,,,,,,,(%)\n"
    sheet = load_sheet(above + header + OVERRIDDEN.partition("\n")[2])
    assert read_entries(sheet) == (ENTRIES, [])
    assert sheet.cell(sheet.people[0], "status").endswith("late")


@pytest.mark.parametrize(
    "rewrite",
    [
        "{:%d/%m/%Y %H:%M}".format,
        "{:%m/%d/%Y %I:%M %p}".format,
        "{:%d.%m.%Y %H:%M}".format,
        lambda time: f"{(time - datetime(1899, 12, 30)).total_seconds() / 86400:.5f}",
    ],
)
def test_times_that_a_spreadsheet_has_rewritten(load_sheet, rewrite):
    text = re.sub(
        r'"\w+day, (.*?)"',
        lambda match: rewrite(datetime.strptime(match[1], "%d %B %Y, %I:%M %p")),
        OVERRIDDEN,
    )
    assert text != OVERRIDDEN and read_entries(load_sheet(text)) == (ENTRIES, [])


@pytest.mark.parametrize("unclear", ["03/04/2027 09:00", "46449.38"])
def test_an_unclear_override_is_named_and_takes_nothing_away(load_sheet, unclear):
    sheet = load_sheet(OVERRIDDEN.replace("Wednesday, 3 March 2027, 9:00 AM", unclear))
    given = sheet.read_accommodations(ColumnSearch("04_ridge"), ZONE)
    assert [each.gives_due for each in given.entries.values()] == [False, True]
    assert f"'{unclear}', for ann@uni.edu, is unclear" in given.warnings[0]
