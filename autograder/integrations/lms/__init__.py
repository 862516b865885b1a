"""Downloads from, and grade sheets for, Canvas, Moodle and Blackboard. Knows nothing of grading."""
