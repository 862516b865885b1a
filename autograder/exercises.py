"""What a lesson's module imports."""

from autograder.authoring.lesson import Draw, Exercise, Lesson
from autograder.student.datasets import Array

__all__ = ["Array", "Draw", "Exercise", "Lesson"]
