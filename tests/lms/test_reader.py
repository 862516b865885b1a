"""Reading a download into submissions, whichever system it is from."""

import random
import re
from dataclasses import replace

import pytest
from lms_samples import MOODLE_HEADER, NB, RIDGE, ZONE, files

from autograder.errors import UserError
from autograder.lms.downloads import Context
from autograder.lms.people import safe_id

pytestmark = pytest.mark.fast


def test_a_sheet_gives_names_and_shows_strangers(load_download):
    known, stranger = load_download(
        [f"d_1_7_{NB}", f"x_2_8_{NB}"], 'Student,ID\n"Doe, J",1\n'
    ).submissions
    assert (known.name, known.notes) == ("Doe, J", [])
    assert "Not on the Canvas sheet" in stranger.notes[0]


def test_a_sheet_from_another_lms_is_refused(load_download):
    with pytest.raises(UserError, match="sheet is from Moodle"):
        load_download([f"d_1_7_{NB}"], MOODLE_HEADER)


def test_ids_are_safe_distinct_and_stable(load_download):
    rng = random.Random(0)
    stems = {"".join(rng.choices("aAé<'. 李", k=rng.randint(1, 3))) for _ in range(400)}
    names = [f"{stem}.ipynb" for stem in sorted(stems)] + ["x" * 120 + f"{i}.ipynb" for i in "12"]
    found = files(load_download(names))
    assert len({id_.lower() for id_ in found}) == len(names)
    assert all(re.fullmatch(r"(?!\.)[A-Za-z0-9._@-]{1,100}", id_) for id_ in found)
    assert files(load_download(names[::-1])) == found


@pytest.mark.parametrize(
    ("pattern", "kind", "student"),
    [
        ("ann/Set 1/{}", "nbgrader", "ann"),
        ("ann/{}", "folder", "ann"),
        ("ann_12_90{1}_{0}", "Canvas", "12"),
    ],
)
def test_the_files_of_an_assignment_with_several_notebooks_stay_together(
    load_download, pattern, kind, student
):
    context, own = (
        Context("Set 1", ["one", "two"], ["Set 1", "ps2"], ZONE),
        ["h.py", "one.ipynb", "two.ipynb"],
    )
    download = load_download(
        [pattern.format(name, at) for at, name in enumerate(own)], context=context
    )
    assert (download.lms.name, files(download)) == (kind, {student: [own]})
    assert files(load_download(["bob/ps2/x.ipynb"], context=context)) == {}


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["Ann/final.ipynb", "Ann/helper.py"], {"Ann"}),
        (["Jo Lee/final.ipynb"], {safe_id("Jo Lee")}),
        (["ann/ann.ipynb", "ann/bob.ipynb"], {"ann"}),
        (["mail/ann/work/a.ipynb", "mail/ann/work/old/b.ipynb"], {"ann"}),
        (["mail/dee.ipynb", "mail/eve.ipynb"], {"dee", "eve"}),
        (["ann/bob.ipynb", "ann/cy/a.ipynb"], {"bob", "cy"}),
    ],
)
def test_a_lone_folder_is_a_known_students_unless_it_holds_a_class(load_download, names, students):
    context = replace(RIDGE, students={"ann", "bob", "cy", safe_id("Jo Lee").lower()})
    assert files(load_download(names, context=context)).keys() == students
