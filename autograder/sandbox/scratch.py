"""A child's working folder, and the files that it finds there."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


class Materials:
    """One copy of a lesson's data files and helper modules, away from its solutions.

    Children may read it, and it is shared between them by links.
    """

    def __init__(self, paths: Mapping[str, Path], writable: bool) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="materials-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.folder.chmod(0o755)
        self.sizes = {name: path.stat().st_size for name, path in paths.items()}
        self.writable = writable
        for name, path in paths.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.folder / name)


@dataclass(frozen=True)
class Contents:
    """What to put in a scratch folder. The lesson's files win over the student's."""

    materials: Materials | None = None
    own: Mapping[str, bytes] = field(default_factory=dict)  # the student's

    def put_in(self, scratch: Path, can_protect: bool) -> None:
        """A link is read-only only where the kernel protects files, so elsewhere all is copied."""
        sizes = self.materials.sizes if self.materials else {}
        for name, content in self.own.items():
            if name not in sizes:
                _place(scratch, name).write_bytes(content)
        for name, size in sizes.items():
            assert self.materials
            if can_protect and not (self.materials.writable and size < _LARGEST_COPY):
                _place(scratch, name).symlink_to(self.materials.folder / name)
            else:
                shutil.copyfile(self.materials.folder / name, _place(scratch, name))


_LARGEST_COPY = 2**20


def _place(scratch: Path, name: str) -> Path:
    path = scratch / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
