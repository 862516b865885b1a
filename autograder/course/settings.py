"""The settings in `nbgrader_config.py`, and how that file plugs this kit into nbgrader."""

import os
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from traitlets.config.loader import Config, PyFileConfigLoader

from autograder.errors import UserError
from autograder.sandbox.limits import MB, Limits

CONFIG_FILE = "nbgrader_config.py"


@dataclass(frozen=True)
class Settings(Limits):
    """`c.Grader`. The reference explains each."""

    seed: int = 2026
    timezone: str = "UTC"
    late_penalty_per_day: float = 0.0
    grace_minutes: float = 0.0
    written_per_lesson: int = 4
    show_hidden_tests: bool = False
    real_kernel: tuple[str, ...] = ()  # lessons that run outside the sandbox
    file_mb: float = 50.0
    archive_mb: float = 4096.0

    @property
    def zone(self) -> ZoneInfo:
        """The course's time zone."""
        return ZoneInfo(self.timezone)

    @property
    def file_bytes(self) -> int:
        """`file_mb` in bytes."""
        return int(self.file_mb * MB)

    @property
    def archive_bytes(self) -> int:
        """`archive_mb` in bytes."""
        return int(self.archive_mb * MB)


def load_config(root: Path) -> Config:
    """Run the course's `nbgrader_config.py`."""
    try:
        config: Config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
    except Exception as error:
        raise UserError(
            f"{CONFIG_FILE} does not run. {type(error).__name__}: {error}. Mend it, and try again."
        ) from error
    return config


def read_settings(config: Config) -> Settings:
    """The settings, each checked."""
    known = {field.name: field.default for field in fields(Settings)}
    for name, value in config.Grader.items():
        if name not in known:
            raise UserError(f"c.Grader.{name} is not a setting. Choose from {', '.join(known)}.")
        if wanted := _complaint(name, value, known[name]):
            raise UserError(f"c.Grader.{name} must be {wanted}, not {value!r}.")
    given: dict[str, Any] = dict(config.Grader)
    given["real_kernel"] = tuple(given.get("real_kernel", ()))
    return Settings(**given)


def _complaint(name: str, value: Any, default: object) -> str | None:
    wanted, is_valid = _RULES.get(name) or (_SWITCH if isinstance(default, bool) else _POSITIVE)
    return None if is_valid(value) else wanted


def _is_zone(value: Any) -> bool:
    try:
        return bool(ZoneInfo(value))
    except (KeyError, ValueError, TypeError, OSError):
        return False


def _within(low: float, high: float, *kinds: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in kinds and low <= value <= high


_Rule = tuple[str, Callable[[Any], bool]]
_SWITCH: _Rule = "True or False", lambda value: isinstance(value, bool)
_POSITIVE: _Rule = "a positive number", _within(1e-9, 1e12, int, float)
_RULES: dict[str, _Rule] = {
    "timezone": ("a zone's name, such as 'Europe/Zurich'", _is_zone),
    "seed": ("a whole number below 2**32", _within(0, 2**32 - 1, int)),
    "late_penalty_per_day": ("a fraction from 0 to 1", _within(0, 1, int, float)),
    "grace_minutes": ("zero or a positive number", _within(0, 1e9, int, float)),
    "written_per_lesson": ("a whole number from 0 to 4", _within(0, 4, int)),
    "real_kernel": (
        "a list of lessons, such as ['ps1']",
        lambda value: isinstance(value, list | tuple) and all(isinstance(n, str) for n in value),
    ),
}


def connect_nbgrader(c: Config) -> None:
    """Make nbgrader's commands and Formgrader use our checks, marks and feedback."""
    ours, theirs = "autograder.course.plugins.", "nbgrader.preprocessors."
    steps = ["IncludeHeaderFooter", "*TailorLesson", "InstantiateTests", "LockCells"]
    steps += ["ClearSolutions", "*WriteStubs", "ClearOutput", "CheckCellMetadata"]
    steps += ["ComputeChecksums", "*SaveOrdinaryCells", "ClearHiddenTests", "ClearMarkScheme"]
    c.GenerateAssignment.preprocessors = [
        ours + step[1:] if step.startswith("*") else theirs + step
        for step in [*steps, "ComputeChecksums", "*CompleteHandout"]
    ]
    c.GenerateAssignment.post_convert_hook = ours + "register_release"
    c.Autograde.pre_convert_hook = "autograder.course.plugins.prepare_autograde"
    c.Autograde.exporter_class = "autograder.course.plugins.GradingExporter"
    c.GenerateFeedback.exporter_class = "autograder.course.plugins.FeedbackExporter"
    if "nbgrader.validator" in sys.modules:  # it is slow to import, and we never validate
        from autograder.course.validating import find_kernels_when_validating

        find_kernels_when_validating()

    # nbgrader looks for `alembic` on PATH, even when its environment is not activated.
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
