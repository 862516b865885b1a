"""Reads a course's `nbgrader_config.py` as nbgrader does, with the names that it still accepts."""

import contextlib
import io
import sys
from pathlib import Path

from traitlets.config import Config

from autograder.course.settings import CONFIG_FILE, load_config

_OLD_SECTIONS = ("NbGraderConfig", "BasicConfig", "BaseNbGraderApp", "BaseApp", "NbGrader")
_STEPS = ("source", "release", "submitted", "autograded", "feedback")
_MOVED = {"course_directory": "root"} | {
    name: name
    for name in ("course_id", "db_url", "ignore", "directory_structure")
    + tuple(f"{step}_directory" for step in _STEPS)
}


def is_course(folder: Path) -> bool:
    """nbgrader needs no settings: notebooks in source/ are enough."""
    return (folder / CONFIG_FILE).is_file() or any(folder.glob("source/*/*.ipynb"))


def config_of(folder: Path) -> Config:
    """A file that names another folder as the root is followed by that folder's own."""
    config = _read(folder)
    root = (folder / config.CourseDirectory.get("root", "")).resolve()
    if root != folder:
        config.merge(_read(root))
        config.CourseDirectory.root = str(root)
    return config


def _read(folder: Path) -> Config:
    if not (folder / CONFIG_FILE).is_file():
        return Config()
    path, sys.path = sys.path, [*sys.path, str(folder)]  # it may import a module beside it
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # or it would print into our reports
            config = load_config(folder)
    finally:
        sys.path = path
    for section in (*_OLD_SECTIONS, "Exchange"):
        names = ["course_id"] if section == "Exchange" else _MOVED
        old = config.get(section, {})
        config.CourseDirectory.update({_MOVED[name]: old[name] for name in names if name in old})
    return config
