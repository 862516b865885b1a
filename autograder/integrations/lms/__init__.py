"""Downloads from each LMS, and what goes back to it. Knows nothing of grading."""
