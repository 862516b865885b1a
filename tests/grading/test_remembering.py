from support import LESSON, Notebook, configure, exported, in_process, stored_marks

from autograder.grading import batch


def test_a_regrade_redoes_only_what_has_changed(new_course, monkeypatch):
    root, submit, graded = new_course.root, batch.Workers._submit, []
    monkeypatch.setattr(
        batch.Workers,
        "_submit",
        lambda self, job: graded.append(job.student_id) or submit(self, job),
    )

    def regraded(*source):
        graded.clear()
        in_process("grade", LESSON, *source, cwd=root)
        return sorted(graded)

    Notebook().write(root / "inbox" / "ann.ipynb")
    Notebook().body("predict", "return X @ w + 1").write(root / "inbox" / "bob.ipynb")
    Notebook().body("predict", "import rare_library").write(root / "inbox" / "cy.ipynb")
    assert regraded("inbox") == ["ann", "bob", "cy"]
    marks = stored_marks(root)
    assert regraded("inbox") == ["cy"]  # the package may have been installed since
    assert stored_marks(root) == marks

    Notebook().write(new_course.folders.notebook("submitted", LESSON, student="bob"))
    assert regraded() == ["bob", "cy"]
    assert exported(root)["bob"]["predict"] == "1.0"
    configure(root, seed=8)
    assert regraded() == ["ann", "bob", "cy"]
