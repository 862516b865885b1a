"""Each thread's launcher for a course, and what its sandbox cannot protect."""

import threading

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.sandbox.launcher import Launcher

_per_thread = threading.local()


def launcher_for(course: Course) -> Launcher:
    """It hides the course from the code that it runs."""
    launchers, place = vars(_per_thread), f"{course.root} {course.sandbox_user}"
    if place not in launchers:
        hidden = [course.root, course.folders.top("source"), course.folders.top("submitted")]
        launchers[place] = Launcher(hidden, user=course.sandbox_user)
    launcher: Launcher = launchers[place]
    return launcher


def isolation_warning(course: Course) -> str | None:
    """What this system cannot protect; an error if the course requires isolation."""
    if not (missing := launcher_for(course).missing_protections()):
        return None
    lacking = f"This system lacks {'; '.join(missing)}."
    if course.settings.require_isolation:
        raise UserError(f"{lacking} Grade on Linux, or set c.Grader.require_isolation = False.")
    return f"{lacking} Student code is not fully confined."
