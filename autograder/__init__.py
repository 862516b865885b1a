"""A linear regression course and its grader."""
