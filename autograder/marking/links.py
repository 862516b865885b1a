"""This module makes and checks the token in a marker's personal link.

A token is the link's id, which the gradebook holds, signed with the course's key. So a copy of
the gradebook lets nobody in, and a link stops working as soon as the gradebook drops its id.
"""

import contextlib
import hmac
import secrets
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from autograder import files

FOLDER = ".markers"


def build_link(root: Path, address: str, lesson: str, link_id: str) -> str:
    """Return a marker's link to the server at an address. Make the course's key if it has none."""
    folder = _make_folder(root)
    with FileLock(folder / "key.lock"):
        if not (key := _read_key(root)):
            key = secrets.token_hex(32).encode()
            files.write(folder / "key", key)
    return f"{address}marker/{quote(lesson)}?token={_sign(key, lesson, link_id)}"


def read_link_id(root: Path, lesson: str, token: str) -> str | None:
    """Return the id in a token, or None unless this course made the token for this assignment."""
    key, link_id = _read_key(root), token.partition("-")[0]
    is_ours = key and hmac.compare_digest(token.encode(), _sign(key, lesson, link_id).encode())
    return link_id if is_ours else None


def recall_port(root: Path) -> int | None:
    """Return the port that is in the links which were given out, if any were."""
    with contextlib.suppress(OSError, ValueError):
        return int((root / FOLDER / "port").read_text("utf-8"))
    return None


def remember_port(root: Path, port: int) -> None:
    """Record the port that is in the links, so that the next server can take the same."""
    files.write(_make_folder(root) / "port", str(port))


def _make_folder(root: Path) -> Path:
    """Return the key's folder, which only its owner can read, and which git ignores."""
    (root / FOLDER).mkdir(mode=0o700, exist_ok=True)
    if not (root / FOLDER / ".gitignore").exists():
        files.write(root / FOLDER / ".gitignore", "*\n")
    return root / FOLDER


def _read_key(root: Path) -> bytes:
    path = root / FOLDER / "key"
    return path.read_bytes() if path.exists() else b""


def _sign(key: bytes, lesson: str, link_id: str) -> str:
    signature = hmac.new(key, f"{lesson}/{link_id}".encode(), "sha256").hexdigest()
    return f"{link_id}-{signature[:32]}"
