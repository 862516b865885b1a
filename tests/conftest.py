import os
import sys

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.modules.setdefault("rfc3987_syntax", None)  # as the command does, to start sooner


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A course with short limits, for tests that store nothing in it."""
    from support import QUICK, make_course

    return make_course(tmp_path_factory.mktemp("shared") / "course", **QUICK)


@pytest.fixture
def new_course(tmp_path):
    from support import make_course

    return make_course(tmp_path / "course")
