"""The files that go to students beside a lesson's notebook."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autograder import student
from autograder.student.checking import CHECKS_SUFFIX
from autograder.student.key import Key, is_unstable
from autograder.student.values import decode, distance, is_finite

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


def same_data(old: Any, new: Any) -> bool:
    """Equal, but for the last digits of numbers, which differ between machines."""
    if old == new or is_unstable(old) or is_unstable(new):
        return True
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        if "floats" in old and is_finite(decode(old)):
            return distance(decode(old), decode(new)) < 1e-6
        if "floats" in old:
            return not is_finite(decode(new))
        return all(same_data(old[name], new[name]) for name in old)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(map(same_data, old, new))
    return False
