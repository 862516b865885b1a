"""The names by which `connect_nbgrader` gives our hooks to nbgrader."""

from autograder.integrations.nbgrader_hooks import (
    FeedbackExporter,
    GradingExporter,
    prepare_autograde,
)
from autograder.integrations.nbgrader_release import (
    CompleteHandout,
    SaveOrdinaryCells,
    TailorLesson,
    WriteStubs,
    register_release,
)

__all__ = [
    "CompleteHandout",
    "FeedbackExporter",
    "GradingExporter",
    "SaveOrdinaryCells",
    "TailorLesson",
    "WriteStubs",
    "prepare_autograde",
    "register_release",
]
