import pytest
from support import LESSONS, ROOT
from traitlets.config import Config

from autograder.course.course import Course
from autograder.marking.answer_groups import order_by_likeness
from autograder.marking.schemes import read_scheme
from autograder.notebooks.reading import Cell, read_cells
from autograder.notebooks.template import Part

pytestmark = pytest.mark.fast

PART = Part("q", "notebook", 3.0, True, "q", "q")


def scheme(text):
    source = f"Because.\n=== BEGIN MARK SCHEME ===\n{text}\n=== END MARK SCHEME ==="
    return read_scheme(PART, [Cell("markdown", source, ("q",))], Config())


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("1 point: says why.\n2 points: x is small.", [(1, "Says why."), (2, "x is small.")]),
        ("- 1.5 pts - Labels\n* 0,5 marks for Units", [(1.5, "Labels"), (0.5, "Units")]),
        ("1. Title (1 point)\n2. Axes: 2 marks\nTotal: 3 points", [(1, "Title"), (2, "Axes")]),
        (
            "# [2] Plot\n# +1 Legend\n# -0.5 No units",
            [(2, "Plot"), (1, "Legend"), (-0.5, "No units")],
        ),
        ("**½ point:** Sign\n(1/2 mark) Size", [(0.5, "Sign"), (0.5, "Size")]),
        ("1 point: Names the\n  cause.", [(1, "Names the cause.")]),
        ("-1 point: No units", [(3, "Correct"), (-1, "No units")]),
        ("1 Punkt: Einheit\n2 Punkte für die Achsen", [(1, "Einheit"), (2, "Die Achsen")]),
        (
            "Einheit (1,5 P.)\nAchsen: 1,5 Pkt.\nGesamt: 3 Punkte",
            [(1.5, "Einheit"), (1.5, "Achsen")],
        ),
        ("3 Punkte: Nennt den Grund. Ähnliches gilt auch.", [(3, "Nennt den Grund.")]),
        ("1 point : Unités\nLégende : 2 points", [(1, "Unités"), (2, "Légende")]),
        ("2 puntos: Ejes\n-0,5 puntos: Sin título", [(2, "Ejes"), (-0.5, "Sin título")]),
        ("1 балл: Оси\n2 балла: Вывод", [(1, "Оси"), (2, "Вывод")]),
        ("1分：单位。宽松给分。\n结论（2分）", [(1, "单位。"), (2, "结论")]),
        ("1 stig: Ásar\nNiðurstaða (2 stig)", [(1, "Ásar"), (2, "Niðurstaða")]),
        ("2 errors: no marks", [(3, "Correct")]),
        ("3 plots are needed.", [(3, "Correct")]),
        ("3 p-values are needed.", [(3, "Correct")]),
        ("Be generous.", [(3, "Correct")]),
        ("The plot has 50 points on it.", [(3, "Correct")]),
        ("", [(3, "Correct")]),
    ],
)
def test_a_mark_scheme_becomes_a_rubric(text, items):
    assert [(each.points, each.text) for each in scheme(text).rubric.criteria] == items


def test_advice_to_the_marker_stays_out_of_the_items():
    found = scheme("Be kind.\n3 points: Uses e.g. Ridge. Accept the lasso too.")
    assert [each.text for each in found.rubric.criteria] == ["Uses e.g. Ridge."]
    assert found.guidance == ["Be kind.", "Accept the lasso too."]
    assert [cell.source for cell in found.model] == ["Because."]


def test_a_course_may_have_its_own_delimiters():
    config = Config(ClearMarkScheme={"begin_mark_scheme_delimeter": "BARÈME (début)"})
    cell = Cell("markdown", "BARÈME (début)\n3 points: Tout\nEND MARK SCHEME", ("q",))
    assert read_scheme(PART, [cell], config).rubric.criteria[0].text == "Tout"


@pytest.mark.parametrize("lesson", LESSONS)
def test_each_bundled_rubric_adds_up_to_its_question(lesson):
    course = Course(ROOT)
    source = read_cells(course.assignment(lesson).notebook_path("source").read_bytes())
    for part in course.assignment(lesson).outline.parts.values():
        criteria = read_scheme(part, source, course.config).rubric.criteria
        assert sum(each.points for each in criteria) == part.points
        assert len(criteria) > 1 or not part.is_manual


def test_any_texts_can_be_ordered():
    texts = frozenset(["", "a", "é", "岭回归", "data:" + "A" * 10_000])
    assert sorted(order_by_likeness(texts).values()) == [0, 1, 2, 3, 4]
