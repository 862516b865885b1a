"""The files that go to students beside a lesson's notebook."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autograder import student
from autograder.student.checking import CHECKS_SUFFIX
from autograder.student.key import Key

GENERATED = "Made from source/ by `autograder build`."


def fixed_metadata() -> dict[str, Any]:
    """A built notebook's metadata, which must not depend on who last saved the source."""
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    return {"generated": GENERATED, "kernelspec": kernel, "language_info": {"name": "python"}}


def checks_file(lesson: str, keys: Iterable[Key]) -> dict[str, bytes]:
    lines = ",\n".join(json.dumps(key.public().to_json(), separators=(",", ":")) for key in keys)
    text = f'{{"generated": {json.dumps(GENERATED)}, "exercises": [\n{lines}\n]}}\n'
    return {lesson + CHECKS_SUFFIX: text.encode()}


def student_package() -> dict[str, bytes]:
    package = Path(student.__file__).parents[1]
    paths = [package / "__init__.py", *sorted((package / "student").rglob("*.py"))]
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
