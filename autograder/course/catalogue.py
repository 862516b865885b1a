"""A course folder: its settings, its lessons, and each lesson made ready to grade."""

import functools
import hashlib
import runpy
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.lesson import Lesson
from autograder.course.folders import Folders
from autograder.course.settings import CONFIG_FILE, load_config, read_settings
from autograder.errors import UserError
from autograder.notebooks.outline import Outline
from autograder.notebooks.template import Template
from autograder.student.key import Key

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the course inside the package; in a checkout the course is around it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


@dataclass(frozen=True)
class Assignment:
    lesson: Lesson
    template: Template
    keys: dict[str, Key]


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.config = load_config(self.root)
        self.settings = read_settings(self.config)
        self.folders = Folders(self.root, self.config.CourseDirectory)
        self._assignments: dict[str, Assignment] = {}
        self._outlines: dict[str, Outline] = {}

    @classmethod
    def here(cls) -> "Course":
        """The course in the working folder."""
        if not Path(CONFIG_FILE).is_file():
            raise UserError(
                f"There is no {CONFIG_FILE} here. Go to your course's folder, or make one with "
                "`autograder init DIR`."
            )
        return cls(Path.cwd())

    @classmethod
    def here_or_bundled(cls) -> "Course":
        return cls(Path.cwd() if Path(CONFIG_FILE).is_file() else BUNDLED)

    def notebook(self, folder: str, lesson: str) -> Path:
        return self.root / folder / lesson / f"{lesson}.ipynb"

    def lessons(self, folder: str = "release") -> list[str]:
        names = sorted(path.name for path in (self.root / folder).glob("*"))
        return [name for name in names if self.notebook(folder, name).is_file()]

    def require(self, lesson: str, folder: str = "release") -> str:
        """The lesson's name, which may have been typed as a path or in another case."""
        known = self.lessons(folder)
        for name in known:
            if name.casefold() == Path(lesson).name.casefold():
                return name
        if lesson in self.lessons("source"):
            raise UserError(f"{lesson} is not in {folder}/ yet. Run `autograder build`.")
        raise UserError(f"There is no lesson '{lesson}'. Choose from: {', '.join(known)}.")

    @functools.cached_property
    def templates(self) -> dict[str, Template]:
        return {name: Template.read(self.notebook("release", name)) for name in self.lessons()}

    def outline(self, lesson: str) -> Outline:
        """The lesson's notebooks, and the parts that carry points."""
        if lesson not in self._outlines:
            self._outlines[lesson] = Outline(lesson, [self.templates[lesson]])
        return self._outlines[lesson]

    def declaration_file(self, lesson: str) -> Path:
        own = self.root / "lessons"
        return (own if own.is_dir() else PACKAGE / "lessons") / f"{lesson.lstrip('0123456789_')}.py"

    def declaration(self, lesson: str) -> Lesson:
        path = self.declaration_file(lesson)
        try:
            declared = runpy.run_path(str(path)).get("lesson")
        except Exception as error:
            raise UserError(f"{path} does not run. {type(error).__name__}: {error}") from error
        if not isinstance(declared, Lesson) or declared.name != lesson:
            raise UserError(f'{path} must set `lesson = Lesson("{lesson}")`.')
        return declared

    def assignment(self, lesson: str) -> Assignment:
        if lesson not in self._assignments:
            self._assignments[lesson] = self.prepare(self.templates[lesson])
        return self._assignments[lesson]

    def prepare(self, template: Template) -> Assignment:
        declared = self.declaration(template.name)
        _require_same_points(declared, template)
        keys = {name: each.key(self.settings.seed) for name, each in declared.exercises.items()}
        return Assignment(declared, template, keys)

    def fingerprint(self, lesson: str) -> str:
        """Changes with any code or notebook that could change a mark."""
        files = [*package_code(), self.declaration_file(lesson), self.notebook("release", lesson)]
        text = "".join(path.read_text("utf-8") for path in files)
        return hashlib.sha256(text.encode()).hexdigest()


def package_code() -> list[Path]:
    paths = sorted(PACKAGE.rglob("*.py"))
    return [path for path in paths if not path.is_relative_to(PACKAGE / "bundled")]


def _require_same_points(lesson: Lesson, template: Template) -> None:
    declared = {name: exercise.points for name, exercise in lesson.exercises.items()}
    for name in [*declared, *template.exercises]:
        if declared.get(name) != template.exercises.get(name):
            raise UserError(
                f"{lesson.name}: {name} has {declared.get(name, 'no')} points in its declaration "
                f"and {template.exercises.get(name, 'none')} in a cell with the id check_{name}. "
                "Make them agree, then run `autograder build`."
            )
