"""A course of one lesson, which uses every kind of question."""

from autograder.settings import connect_nbgrader

c = get_config()
connect_nbgrader(c)
