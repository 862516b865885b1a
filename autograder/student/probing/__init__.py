"""Puts questions to a student's code and writes down what happened, without judging it."""
