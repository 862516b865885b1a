"""The kernel's protections: resource limits, Landlock for files, and seccomp for the rest."""

import contextlib
import os
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from pathlib import Path

import psutil

from .limits import MB, Limits
from .system_calls import compiled_filter, load_filter

PROTECTIONS = {
    "limits": "limits on memory and file size",
    "files": "the ban on reading and changing other files (Landlock)",
    "calls": "the ban on networks, new processes and signals (seccomp)",
}

_SYSTEM_FILES = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts
/usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /dev/urandom /proc/cpuinfo /proc/self
/sys/devices/system/cpu /sys/fs/cgroup"""

_O_PATH = 0o10000000  # a Python that was built for old systems has no `os.O_PATH`

_Rule = tuple[str, str]  # a path, and what may be read: "file", "folder" or only "names"


class Confinement:
    """Worked out once in the warm parent, and applied in each child."""

    def __init__(self, hidden: Collection[str], wanted: Collection[str], user: str) -> None:
        self._account = _account_of(user) if user else None
        self.protections = [name for name in wanted if _is_available(name)]
        self._filter = compiled_filter() if "calls" in self.protections else b""
        self._readable: list[_Rule] = []
        if "files" in self.protections:
            libraries = {Path(folder).resolve() for folder in _library_folders()}
            secret = {Path(folder).resolve() for folder in hidden}
            secret |= {folder / "autograder" for folder in libraries}
            secret = {folder for folder in secret if folder.exists()}
            self._readable = [rule for folder in libraries for rule in _without(folder, secret)]
            self._readable = list(dict.fromkeys(self._readable))  # some lie inside others
            self._readable += [
                rule for name in _SYSTEM_FILES.split() for rule in _without(Path(name), secret)
            ]

    def apply(self, scratch: str, materials: str, limits: Limits) -> None:
        """Confine this process for good."""
        if "limits" in self.protections:
            _limit_resources(limits)
        if "files" in self.protections:
            _limit_files([*self._readable, (materials, "folder")], scratch)
        if self._account:
            _become(*self._account, scratch)
        if "calls" in self.protections:
            load_filter(self._filter)


def _is_available(protection: str) -> bool:
    if sys.platform != "linux":
        return False
    try:
        if protection == "files":
            import py_landlock

            return py_landlock.get_abi_version() >= 1
        if protection == "calls":
            import pyseccomp

            return bool(pyseccomp.get_api() >= 2)
    except Exception:  # a missing library, or a kernel without the feature
        return False
    return True


def _library_folders() -> list[str]:
    standard = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    installed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    found = filter(None, map(find_spec, ("numpy", "scipy", "sklearn", "matplotlib")))
    installed += [str(Path(spec.origin).parents[1]) for spec in found if spec.origin]
    shared = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    return [*standard, *installed, *shared, *site.getsitepackages([sys.prefix, sys.base_prefix])]


def _without(path: Path, secret: set[Path]) -> Iterator[_Rule]:
    """Rules that cover this path, but for the secrets in it."""
    real = path.resolve()
    if real in secret or not path.exists():
        return
    if not any(real in folder.parents for folder in secret):
        yield str(path), "folder" if path.is_dir() else "file"
        return
    yield str(path), "names"
    for child in real.iterdir():
        if not child.is_symlink():
            yield from _without(child, secret)


def _account_of(user: str) -> tuple[int, int]:
    import pwd

    account = pwd.getpwnam(user)
    return account.pw_uid, account.pw_gid


def _become(user: int, group: int, scratch: str) -> None:
    """Give up root, but keep the scratch folder."""
    for path in [Path(scratch), *Path(scratch).rglob("*")]:
        os.lchown(path, user, group)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)


def _limit_resources(limits: Limits) -> None:
    import resource

    for kind, wanted in (
        (resource.RLIMIT_AS, psutil.Process().memory_info().vms + limits.memory_mb * MB),
        (resource.RLIMIT_FSIZE, limits.scratch_mb * MB),
        (
            resource.RLIMIT_CPU,
            10 * (limits.notebook_seconds + 10 * limits.step_seconds),
        ),  # in case the grader has gone
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        limit = int(wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling))
        resource.setrlimit(kind, (limit, limit))


def _limit_files(readable: list[_Rule], scratch: str) -> None:
    """Through the plain system calls: an installed package makes hundreds of rules."""
    import py_landlock as landlock
    from py_landlock import AccessFs as Access
    from py_landlock.abi import get_supported_fs
    from py_landlock.prctl import set_no_new_privs

    known = int(get_supported_fs(landlock.get_abi_version()))
    read = {"file": Access.READ_FILE, "names": Access.READ_DIR}
    read["folder"] = Access.READ_FILE | Access.READ_DIR
    write = Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE
    manage = Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR
    rules = [(path, read[kind]) for path, kind in readable]
    rules += [(os.devnull, write), (scratch, Access.READ_DIR | write | manage | Access.REFER)]
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(known))
    for path, access in rules:
        with contextlib.suppress(OSError):  # what cannot be opened stays forbidden
            opened = os.open(path, _O_PATH)
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(int(access) & known, opened))
            os.close(opened)
    set_no_new_privs()
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)
