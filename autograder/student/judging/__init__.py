"""From outcomes to verdicts. The notebook's check and the grader run this same code."""
