"""Running a course: the only code that uses nbgrader and its gradebook."""
