"""The settings in `nbgrader_config.py`, and how that file plugs this kit into nbgrader."""

import math
import os
import sysconfig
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
    seed: int = 2026
    timezone: str = "UTC"
    late_penalty_per_day: float = 0.0
    grace_minutes: float = 0.0
    file_mb: float = 50.0
    archive_mb: float = 4096.0

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def file_bytes(self) -> int:
        return int(self.file_mb * MB)

    @property
    def archive_bytes(self) -> int:
        return int(self.archive_mb * MB)


def load_config(root: Path) -> Config:
    try:
        config: Config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
    except Exception as error:
        raise UserError(f"{CONFIG_FILE} does not run. {type(error).__name__}: {error}") from error
    if config.LateSubmissionPlugin or config.AssignLatePenalties:
        raise UserError("Set c.Grader.late_penalty_per_day in place of nbgrader's late plugin.")
    return config


def read_settings(config: Config) -> Settings:
    known = {field.name: field.default for field in fields(Settings)}
    for name, value in config.Grader.items():
        if name not in known:
            raise UserError(f"c.Grader.{name} is not a setting. Choose from {', '.join(known)}.")
        if wanted := _complaint(name, value, known[name]):
            raise UserError(f"c.Grader.{name} must be {wanted}, not {value!r}.")
    return Settings(**config.Grader)


def _complaint(name: str, value: Any, default: object) -> str | None:
    is_number = type(value) in (int, float)
    if name == "timezone":
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, TypeError, OSError):
            return "a zone's name, such as 'Europe/Zurich'"
        return None
    if name == "seed":
        return None if type(value) is int and 0 <= value < 2**32 else "a whole number below 2**32"
    if name == "late_penalty_per_day":
        return None if is_number and 0 <= value <= 1 else "a fraction from 0 to 1"
    if name == "grace_minutes":
        return None if is_number and 0 <= value < math.inf else "zero or a positive number"
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "True or False"
    return None if is_number and 0 < value < math.inf else "a positive number"


def connect_nbgrader(c: Config) -> None:
    """Make nbgrader's commands and Formgrader use our checks, marks and feedback."""
    steps = ["LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata"]
    steps += ["ComputeChecksums", "SaveCells", "ClearHiddenTests", "ClearMarkScheme"]
    c.GenerateAssignment.preprocessors = [
        *(f"nbgrader.preprocessors.{step}" for step in [*steps, "ComputeChecksums"]),
        "autograder.course.plugins.CompleteHandout",
    ]
    c.Autograde.pre_convert_hook = "autograder.course.plugins.prepare_autograde"
    c.Autograde.exporter_class = "autograder.course.plugins.GradingExporter"
    c.GenerateFeedback.exporter_class = "autograder.course.plugins.FeedbackExporter"

    # nbgrader looks for `alembic` on PATH, even when its environment is not activated.
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + path
