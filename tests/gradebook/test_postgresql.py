"""A term on a real PostgreSQL server gives what it gives on SQLite.

TEST_POSTGRES_URL names a server on which the tests may create databases. `.ci/run` starts one.
"""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import sqlalchemy as sql
from browsing import TOKEN, serving
from buttons import buttons, pressed
from classroom import Classroom
from support import LESSON, RIDGE, Notebook, make_course

from autograder.course.course import Course

pytestmark = [
    pytest.mark.skipif(
        not (os.environ.get("TEST_POSTGRES_URL") or os.environ.get("CI")),
        reason="TEST_POSTGRES_URL is not set",
    ),
    pytest.mark.filterwarnings("ignore:Object of type"),  # SQLAlchemy's, on nbgrader's code
]

SHEET = "Student,ID,Section,First (7)\nPoints Possible,,,18\n" + "".join(
    f"{'N' * 200 * (n == 13)}Name{n},{n},A,\n" for n in (11, 12, 13, 14)
)


@pytest.fixture
def database_url():
    server, name = sql.make_url(os.environ["TEST_POSTGRES_URL"]), f"test_{uuid.uuid4().hex}"
    engine = sql.create_engine(server, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
    with engine.connect() as connection:
        connection.execute(sql.text(f"create database {name}"))
        yield server.set(database=name).render_as_string(hide_password=False)
        connection.execute(sql.text(f"drop database {name} with (force)"))


def mark_through_the_page(room):
    with serving(room.root, "autograder", "mark", LESSON) as server:

        def ask(method, path, **body):
            with requests.Session() as session:
                session.trust_env, session.headers["Authorization"] = False, f"token {TOKEN}"
                return session.request(
                    method, f"{server.address}/mark/{LESSON}{path}", json=body or None
                )

        def give(answer, **mark):
            new = {"ticks": None, "free": None, "comment": ""} | mark
            seen = {answer["submission"]: answer["digest"]}
            return ask(
                "POST", "/mark", part="q_ones", seen=seen, old=answer["mark"], new=new
            ).status_code

        assert ask("GET", "").ok
        ids = {
            each["label"][-3:-1]: each["id"]
            for each in ask("GET", "/overview").json()["submissions"]
        }
        pile = ask("GET", "/pile?part=q_ones").json()
        answers = {each["submission"]: each for each in pile["answers"]}
        assert give(answers[ids["11"]], ticks=["1"], comment="Good\0 start") == 200
        with ThreadPoolExecutor(4) as markers:  # of several who mark one answer at once, one wins
            raced = markers.map(lambda n: give(answers[ids["12"]], free=n / 4), range(4))
            assert sorted(raced) == [200, 409, 409, 409]
        pile = ask("GET", "/pile?part=q_ones").json()
        (raced,) = (each for each in pile["answers"] if each["submission"] == ids["12"])
        assert give(raced, free=1.5) == 200
        rubric = pile["questions"]["q_ones"]["rubric"]
        rubric["criteria"][0]["points"] = 0.5
        assert ask("POST", "/rubric", part="q_ones", rubric=rubric).ok
        assert ask("POST", "/flag", submission=ids["11"], flagged=True).ok
        flags = {
            each["id"]: each["flagged"] for each in ask("GET", "/overview").json()["submissions"]
        }
        assert flags[ids["11"]] and not flags[ids["13"]]
        assert len(ask("GET", "/changes?since=1&part=q_ones").json()["answers"]) == 2
        assert ask("GET", f"/work?part=q_ones&submission={ids['11']}").json()["answer"]
        assert ask("GET", f"/notebooks?submission={ids['11']}").ok


def run_a_term(room):
    """Returns what was exported on the way."""
    room.configure(late_penalty_per_day=0.1)
    odd = Notebook().body("predict", "raise ValueError('a\\0b')").set("q_valley", "A \0 in prose")
    work = {"11": Notebook(), "12": odd, "13": Notebook(), "twin": Notebook().stub("predict")}
    download = {f"{id_}/{LESSON}/a.ipynb": each for id_, each in work.items()}
    download |= {f"{id_}/{LESSON}/timestamp.txt": b"2027-03-03 10:00:00.5 UTC" for id_ in work}
    room("extend", LESSON, "13", "--days", 1.5)
    room.grade(download, "--due", "2027-03-01 12:00", sheet=SHEET)
    mark_through_the_page(room)
    assert "Marks that changed" not in room("grade", LESSON)
    seen = [room.marks(LESSON), room("explain", LESSON, "13")]
    room.grade({"11.ipynb": Notebook(RIDGE), "twin.ipynb": Notebook(RIDGE)}, lesson=RIDGE)
    room.grade({"12.ipynb": Notebook().set("q_ones", "Another answer.")})
    room("excuse", RIDGE, "14")
    room("students", "merge", "11", "twin", "--keep", "11")
    room("students", "remove", "14", "--yes")
    for options in (["--column", "First"], []):
        room("export", LESSON, "--sheet", "sheet.csv", "--output", "upload.csv", *options)
    room("feedback", LESSON, "--output", "feedback.zip")
    room("similar", LESSON)
    with buttons(Course(room.root)) as api:
        pressed(api.generate_assignment(LESSON))
        pressed(api.autograde(LESSON, "13"))
        pressed(api.generate_feedback(LESSON))
    seen += [room.marks(), room("students", "list"), (room.root / "upload.csv").read_text()]
    return [*seen, (room.root / f"feedback/twin/{LESSON}/{LESSON}.html").read_text("utf-8")]


def test_a_term(room, tmp_path, database_url):
    other = Classroom(make_course(tmp_path / "other").root)
    other.configure(f"c.CourseDirectory.db_url = {database_url!r}")
    seen = run_a_term(other)
    assert not (other.root / "gradebook.db").exists()
    assert [seen[0][id_]["q_ones"] for id_ in ("11", "12", "13")] == ["0.5", "1.5", ""]
    assert [seen[0][id_]["days_late"] for id_ in ("11", "13")] == ["2", "1"]
    assert seen == run_a_term(room)
