"""What nbgrader makes of a source notebook: with header, footer and generated tests, and stubbed.

Importing nbgrader takes seconds, and generating tests takes a kernel, so the result is kept.
"""

import contextlib
import copy
import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from traitlets.config import Config

from autograder import files
from autograder.course.materials import files_beside
from autograder.course.settings import CONFIG_FILE
from autograder.errors import UserError

CACHE = ".autograder-cache"

_SOLVING = ("IncludeHeaderFooter", "InstantiateTests", "LockCells")
_STUBBING = ("ClearSolutions", "ClearOutput", "ClearHiddenTests", "ClearMarkScheme")


@dataclass(frozen=True)
class Master:
    """One notebook in two forms, with the same cells."""

    solved: dict[str, Any]
    released: dict[str, Any]


def master_of(path: Path, root: Path, config: Config) -> Master:
    """The master of a source notebook, made now if nothing that it depends on is as before."""
    kept = root / CACHE / path.parent.name / f"{path.stem}.json"
    with contextlib.suppress(OSError, ValueError, KeyError):
        if (stored := json.loads(kept.read_bytes()))["digest"] == _digest(path, root, config):
            return Master(stored["solved"], stored["released"])
    master = _made(path, root, config)
    with contextlib.suppress(OSError):  # a course that cannot be written to is only slower
        files.write(root / CACHE / ".gitignore", "*\n")
        digest = _digest(path, root, config)  # only now, as the solution may have written files
        files.write(kept, json.dumps(vars(master) | {"digest": digest}))
    return master


def _digest(path: Path, root: Path, config: Config) -> str:
    contents = (each.read_bytes() for each in inputs_of(path, root, config))
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def inputs_of(path: Path, root: Path, config: Config) -> list[Path]:
    """The files that a master is made from."""
    paths = [path, root / CONFIG_FILE]
    paths += [root / config.IncludeHeaderFooter.get(end, "") for end in ("header", "footer")]
    if b"AUTOTEST" in path.read_bytes():  # generating tests runs the solution, with its files
        name = config.InstantiateTests.get("autotest_filename", "autotests.yml")
        paths += [root / name, *files_beside(path.parent, config).values()]
    return [each for each in paths if each.is_file()]


def _made(path: Path, root: Path, config: Config) -> Master:
    import nbformat
    from nbgrader import preprocessors

    config = copy.deepcopy(config)
    config.ClearSolutions.enforce_metadata = config.ClearHiddenTests.enforce_metadata = False
    config.ClearMarkScheme.enforce_metadata = False
    names = {"assignment": path.parent.name, "notebook": path.stem}
    resources = {"metadata": {"path": str(path.parent)}, "nbgrader": names}
    quiet = logging.Logger(__name__, logging.CRITICAL)
    forms = []
    try:
        notebook = nbformat.reads(path.read_text("utf-8"), 4, capture_validation_error={})
        with contextlib.chdir(root):  # the header, the footer and autotests.yml are found from here
            for steps in (_SOLVING, _STUBBING):
                for step in steps:
                    made = getattr(preprocessors, step)(config=config, log=quiet)
                    notebook, resources = made.preprocess(notebook, resources)
                forms.append(json.loads(json.dumps(notebook)))
    except Exception as error:  # nbgrader raises many kinds, and runs the instructor's code
        raise UserError(
            f"{path} cannot be prepared, so `nbgrader generate_assignment` would fail on it too. "
            f"Mend this and try again: {type(error).__name__}: {error}"
        ) from error
    return Master(*forms)
