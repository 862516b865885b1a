"""What a lesson's module imports."""

from autograder.authoring.lesson import Lesson
from autograder.questions.draw import Draw
from autograder.questions.kinds.function import Exercise
from autograder.questions.kinds.methods import Script
from autograder.questions.protocol import Question
from autograder.student.datasets import Array
from autograder.student.judging.verdict import Finding, Verdict
from autograder.student.key import Key
from autograder.student.probing.probe import Probe, Step

__all__ = ["Array", "Draw", "Exercise", "Lesson", "Script"]
__all__ += ["Finding", "Key", "Probe", "Question", "Step", "Verdict"]  # for a kind of one's own
