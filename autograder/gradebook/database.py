"""Opens nbgrader's gradebook.db."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.catalogue import Course
from autograder.errors import UserError

_OURS = sql.MetaData()
RECORDS = sql.Table(
    "autograder_record",
    _OURS,
    sql.Column("submission_id", sql.String(32), primary_key=True),
    sql.Column("record", sql.JSON, nullable=False),
)


@contextlib.contextmanager
def locked(course: Course, wait: float = 0) -> Iterator[None]:
    try:
        lock = FileLock(course.root / ".grade.lock").acquire(timeout=wait)
    except Timeout:
        raise UserError("Another command is grading this course. Try again when it ends.") from None
    with lock:
        yield


@contextlib.contextmanager
def connected(course: Course) -> Iterator[Session]:
    path = course.root / "gradebook.db"
    if not path.exists():
        _create(path)
    engine = _engine(path)
    try:
        _OURS.create_all(engine)
        with Session(engine, autoflush=False, expire_on_commit=False) as database:
            yield database
    except sql.exc.DatabaseError as error:
        raise UserError(f"{path} cannot be used: {error.orig}.") from error
    finally:
        engine.dispose()


def _engine(path: Path) -> sql.Engine:
    url = sql.URL.create("sqlite", database=str(path))
    return sql.create_engine(url, connect_args={"timeout": 30})


def _create(path: Path) -> None:
    """As nbgrader would, but whole or not at all."""
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.dbutil import ALEMBIC_DIR

    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.unlink(missing_ok=True)
    engine = _engine(partial)
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    engine.dispose()
    os.replace(partial, path)
