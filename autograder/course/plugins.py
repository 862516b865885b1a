"""The names by which `connect_nbgrader` gives our hooks to nbgrader."""

from autograder.integrations.nbgrader_hooks import (
    CompleteHandout,
    FeedbackExporter,
    GradingExporter,
    prepare_autograde,
)

__all__ = ["CompleteHandout", "FeedbackExporter", "GradingExporter", "prepare_autograde"]
