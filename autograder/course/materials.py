"""The files beside a lesson's notebooks: data, pictures and helper modules."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from traitlets.config import Config

from autograder.notebooks.handout import is_generated

_IGNORED = (".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback")  # nbgrader's defaults


def ignored_patterns(config: Config) -> Sequence[str]:
    """`c.CourseDirectory.ignore`, which a course may have set or added to."""
    value = config.CourseDirectory.get("ignore", _IGNORED)
    return [*(value.get_value(list(_IGNORED)) if hasattr(value, "get_value") else value)]


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    """Whether a path, with slashes, is hidden, in a hidden folder, or left out by the course."""
    parts = name.split("/")
    return any(part.startswith(".") or any(fnmatch(part, p) for p in patterns) for part in parts)


def files_beside(folder: Path, config: Config) -> dict[str, Path]:
    """By their paths within the folder. Notebooks, and what a build adds, are not among them."""
    patterns = [*ignored_patterns(config), *_IGNORED[:3], "*.ipynb"]
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in paths.items()
        if path.is_file() and not is_ignored(name, patterns) and not is_generated(name)
    }


def notebooks_in(folder: Path, config: Config) -> list[Path]:
    """The notebooks at the top of a folder, which are the ones that nbgrader releases."""
    patterns = ignored_patterns(config)
    return [path for path in sorted(folder.glob("*.ipynb")) if not is_ignored(path.name, patterns)]
