"""What `nbgrader_config.py` imports."""

from autograder.course.settings import connect_nbgrader

__all__ = ["connect_nbgrader"]
