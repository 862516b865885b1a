"""What `nbgrader_config.py` plugs into nbgrader's own commands."""

from pathlib import Path
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import from_dict

from autograder.catalogue import Course, require_same_points
from autograder.notebooks.handout import checks_file, fixed_metadata, student_package
from autograder.notebooks.template import Template


class CompleteHandout(Preprocessor):
    """The last step of `generate_assignment`: adds the checks and the student package."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        lesson = resources["nbgrader"]["assignment"]
        course = Course(Path(resources["metadata"]["path"]).resolve().parents[1])
        declared = course.declaration(lesson)
        require_same_points(declared, Template(lesson, nb))
        keys = [exercise.key(course.settings.seed) for exercise in declared.exercises.values()]
        resources["outputs"] = checks_file(lesson, keys) | student_package()
        nb.metadata = from_dict(fixed_metadata())
        return nb, resources
