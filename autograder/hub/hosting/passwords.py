"""This module is the login of `autograder hub` when it has no other: a random password each."""

import csv
import hmac
import io
import os
import secrets
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from jupyterhub.auth import Authenticator
from traitlets import Unicode

from autograder import files
from autograder.errors import UserError
from autograder.hub import MARKER_GROUP, STAFF_GROUP
from autograder.lms.people import safe_id
from autograder.lms.table import read_tables

_GROUPS = {"student": ["autograder-students"], "marker": [MARKER_GROUP], "staff": [STAFF_GROUP]}
_HEADER = ("name", "role", "password")
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # without those that look alike


@dataclass(frozen=True)
class Login:
    """A login is one row of the file of passwords."""

    name: str
    role: str
    password: str


def read_logins(path: Path) -> dict[str, Login]:
    """Return the logins by their names in lower case. A row that lacks a field lets nobody in."""
    return {login.name.lower(): login for row in _read_rows(path) if (login := _as_login(row))}


def _read_rows(path: Path) -> list[list[str]]:
    """Return the file's rows, read with the separator under which most of them are logins."""
    tables = [
        [
            [table.read_verbatim(row, column).strip() for column in range(len(row.cells))]
            for row in table.rows()
        ]
        for table in (read_tables(path) if path.exists() else [])
    ]
    return max(tables, key=lambda rows: sum(bool(_as_login(row)) for row in rows), default=[])


def _as_login(row: list[str]) -> Login | None:
    name, role, password, *rest = *row, "", ""
    is_whole = name and role.lower() in _GROUPS and password and not any(rest)
    return Login(name, role.lower(), password) if is_whole else None


def add_logins(path: Path, wanted: Iterable[tuple[str, str]]) -> list[Login]:
    """Give each name a login with its role, and return those. A known name keeps its password."""
    with FileLock(path.with_suffix(".lock")):
        logins = read_logins(path)
        added: dict[str, Login] = {}
        for name, role in wanted:
            if safe_id(name) != name:
                raise UserError(f"'{name}' cannot be a login. Use letters, digits and ._@- only.")
            if (key := name.lower()) in added and added[key].role != role:
                raise UserError(f"{name} is given two roles. Choose one.")
            old = logins.get(key) or Login(name, role, _make_password())
            added[key] = Login(old.name, role, old.password)
        rows = [_HEADER, *map(astuple, (logins | added).values())]
        for row in _read_rows(path):  # a mistyped row may hold the only copy of a password
            is_header = tuple(cell.lower() for cell in row if cell) == _HEADER
            if not (is_header or _as_login(row)):
                rows.append(tuple(row))
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        path.touch(0o600)
        os.chown(path, path.parent.stat().st_uid, -1)  # the instructor hands the passwords out
        files.write(path, text.getvalue())
    return list(added.values())


def _make_password() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4))


class PasswordLogin(Authenticator):  # type: ignore[misc]
    """This authenticator reads the file at each login, so an edit needs no restart."""

    path = Unicode(help="The file of passwords.").tag(config=True)
    allow_all = any_allow_config = True  # that is, all who have a password
    manage_groups = True
    auth_refresh_age = 10

    def normalize_username(self, username: str) -> str:
        """Keep the letter case, since the name is an id in the gradebook."""
        return username

    async def authenticate(self, handler: Any, data: dict[str, str]) -> dict[str, Any] | None:
        """Return the user whose name and password these are, if there is one."""
        login = read_logins(Path(self.path)).get(data.get("username", "").lower())
        typed = data.get("password", "").strip().encode()
        if login and hmac.compare_digest(login.password.encode(), typed):
            return _describe(login)
        return None

    async def refresh_user(self, user: Any, handler: Any = None) -> dict[str, Any] | bool:
        """Give a logged-in user the role that the file now has, or log them out if it has none."""
        login = read_logins(Path(self.path)).get(user.name.lower())
        if login and login.name == user.name:
            return _describe(login)
        return not user.groups  # one whom an admin made for an API token never had a row


def _describe(login: Login) -> dict[str, Any]:
    return {"name": login.name, "admin": login.role == "staff", "groups": _GROUPS[login.role]}
