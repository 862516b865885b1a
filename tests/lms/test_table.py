"""Reading and writing CSV files."""

import codecs
import csv
import io
import random

import pytest
from lms_samples import (
    BRIGHTSPACE,
    CANVAS,
    MARKS,
    MOODLE,
    fill,
    target_in,
)

from autograder.lms.filling import Mark, fill_sheet
from autograder.lms.table import make_csv

pytestmark = pytest.mark.fast


@pytest.mark.parametrize("template", [CANVAS, MOODLE, BRIGHTSPACE], ids=lambda text: text[:7])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_upload_is_right_however_the_sheet_was_saved(
    load_sheet, template, separator, bom, encoding
):
    rng = random.Random(f"{template}{separator}{bom}{encoding}")
    for _ in range(4):
        decimal, end = rng.choice(".,"), rng.choice(["\n", "\r\n", "\r"])
        title = rng.choice(["", end, f"sep={separator}{end}", f"Grades, week 4{end}{end}"])
        quoting, header_case = rng.choice([0, 1]), rng.choice([str, str.upper, " {} ".format])
        versions = []
        for grades in [("", ""), ("10.5", "20")]:
            header, *rows = csv.reader(io.StringIO(template.format(*grades)))
            rows = [[c.replace(".", decimal) if c[:1].isdigit() else c for c in r] for r in rows]
            out = io.StringIO()
            writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting)
            writer.writerows([map(header_case, header), *rows] if end != "\r" else [header, *rows])
            text = (title + out.getvalue()).replace('""why"",\n', '""why"", ')
            versions.append(bom + text.encode(encoding))
        sheet = load_sheet(versions[0])
        assert "Núñez" in sheet.people[1].name
        ids = [person.lms_id for person in sheet.people]
        marks = [Mark(id_, id_, mark.score, 10) for id_, mark in zip(ids, MARKS)]
        if template is MOODLE and title.strip():  # Moodle takes the first line for the header
            text = fill_sheet(sheet, target_in(sheet), marks)[0].removeprefix(bom).decode(encoding)
            header, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            assert header[0].casefold() == "identifier" and rows[0][-1].startswith('Say "why"')
            assert [row[4] for row in rows] == [f"10{decimal}5", "20"]
        elif template is MOODLE:  # every other byte stays
            assert fill_sheet(sheet, target_in(sheet), marks) == (versions[1], [])
        else:
            assert fill(sheet, *marks) == (dict(zip(ids, ["10.5", "20"])), [])


def test_valid_utf8_is_utf8(load_sheet):
    # Each character's bytes are also letters in Windows-1252.
    for name in ["王", "李伟", "张三", "陈 静", "Ãé", "김"]:
        assert load_sheet(f"Student,ID,Ridge (1)\n{name},11,\n").people[0].name == name


def test_make_csv():
    rows = [['Núñez, "J"\n', None, 0.0], ["=1+1", " @x", -1.5]]
    assert make_csv(["name", "+a", "b"], rows).decode() == (
        'name,\'+a,b\r\n"Núñez, ""J""\n",,0.0\r\n\'=1+1,\' @x,-1.5\r\n'
    )
