"""This module reads and changes one assignment on a Canvas server, through its REST API."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.util import combine_kwargs

from autograder.errors import UserError

TOKEN = "CANVAS_TOKEN"
TIMEOUT = 60.0  # seconds without an answer
PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0, 30.0)  # before each new try

Json = dict[str, Any]

_ADDRESS = re.compile(r"(https?://[^/@\s]+)/courses/(\d+)/assignments/(\d+)(?:[/?#].*)?")


class Refusal(UserError):
    """Canvas has understood a request and turned it down, so it would be no use to try again."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason  # in Canvas's words, if it gave one


class _RetryingSession(requests.Session):
    """This session waits and tries again when it is throttled.

    After any other fault only a read is tried again, because a write may have arrived.
    """

    def request(self, method: Any, url: Any, **options: Any) -> Any:  # type: ignore[override]
        options["timeout"] = TIMEOUT
        for pause in PAUSES:
            try:
                response = super().request(method, url, **options)
            except (requests.ConnectionError, requests.Timeout):
                if method != "GET":
                    raise
            else:
                status = response.status_code
                is_throttled = status == 429 or (status == 403 and "Rate Limit" in response.text)
                if not (is_throttled or (status >= 500 and method == "GET")):
                    return response
            time.sleep(pause)
        return super().request(method, url, **options)


class CanvasAssignment:
    """This is one assignment in Canvas. The token goes only to the server in its address."""

    def __init__(self, url: str) -> None:
        if not (match := _ADDRESS.fullmatch(url.strip())):
            example = "https://canvas.example.edu/courses/12/assignments/345"
            raise UserError(f"Give the assignment's address from your browser, like {example}.")
        self._server, self._course = match[1], f"courses/{match[2]}"
        self._path = f"{self._course}/assignments/{match[3]}"
        self.url = f"{self._server}/{self._path}"
        server = urlsplit(self._server)
        if server.scheme == "http" and server.hostname not in ("localhost", "127.0.0.1"):
            raise UserError("The address must begin with https://, or the token could be read.")
        token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(f"Set {TOKEN} to an access token, made in Canvas's Account, Settings.")
        self._requester = Requester(self._server, token)
        # canvasapi has no option for time-outs or for trying again.
        self._session = self._requester._session = _RetryingSession()
        self._authorisation = {"Authorization": f"Bearer {token}"}

    def fetch_details(self) -> Json:
        """Return the assignment, with the due date of those who have none of their own."""
        return self._request("GET", self._path, override_assignment_dates=False)

    def fetch_submissions(self) -> list[Json]:
        """Return a submission for each student, whether or not they have handed anything in."""
        wanted = ["user", "group", "submission_comments"]  # a scoped token may get none of them
        return self._list(f"{self._path}/submissions", include=wanted)

    def deducts_for_lateness(self) -> bool:
        """Return whether the course has a late policy of Canvas's own, as far as we may know."""
        with _ignore_refusal():
            policy = self._request("GET", f"{self._course}/late_policy").get("late_policy") or {}
            return bool(policy.get("late_submission_deduction_enabled"))
        return False

    def fetch_users(self, role: str) -> list[Json]:
        """Return the course's users of one kind, or none if the token may not list them."""
        with _ignore_refusal():
            return self._list(f"{self._course}/users", enrollment_type=[role])
        return []

    def fetch_group_set(self, category: int) -> list[set[int]] | None:
        """Return the user ids in each group of a set, or None if the token may not list them."""
        # The first list needs the right to manage groups, which an assistant may lack.
        for path in (f"group_categories/{category}/groups", f"{self._course}/groups"):
            with _ignore_refusal():
                groups = self._list(path)
                ids = [g["id"] for g in groups if g.get("group_category_id", category) == category]
                if members := [self._list(f"groups/{id_}/users") for id_ in ids]:
                    return [{int(user["id"]) for user in each} for each in members]
        return None

    def fetch_group_members(self, user: int) -> set[int] | None:
        """Return the user ids in one student's group, or None if the token may not list them."""
        with _ignore_refusal():
            members = self._list(f"{self._path}/users/{user}/group_members")
            return {int(each["id"]) for each in members}
        return None

    def fetch_closed_periods(self) -> set[int]:
        """Return the ids of the closed grading periods, or none if the token may not list them."""
        with _ignore_refusal():
            periods = self._list(f"{self._course}/grading_periods", root="grading_periods")
            return {int(each["id"]) for each in periods if each.get("is_closed")}
        return set()

    def download(self, url: str, path: Path) -> None:
        """Save an attachment."""
        with self._explain_errors():
            response = self._session.get(url, headers=self._headers_for(url))
            response.raise_for_status()
        path.write_bytes(response.content)

    def upload(self, user: int, name: str, content: bytes) -> int:
        """Store a file for a comment, and return its id. No student sees it yet.

        canvasapi's own upload would add a comment for each file, and skips the last step.
        """
        path = f"{self._path}/submissions/{user}/comments/files"
        slot = self._request("POST", path, name=name, size=len(content), content_type="text/html")
        with self._explain_errors():
            response = self._session.post(
                slot["upload_url"],
                data=slot["upload_params"],
                files={"file": (name, content)},
                allow_redirects=False,
            )
            response.raise_for_status()
            if location := response.headers.get("Location"):
                location = urljoin(slot["upload_url"], location)
                response = self._session.get(location, headers=self._headers_for(location))
                response.raise_for_status()
            return int(response.json()["id"])

    def update(self, user: int, **changes: object) -> Json:
        """Change a student's `submission`, add a `comment`, or both, and return the submission."""
        return self._request("PUT", f"{self._path}/submissions/{user}", **changes)

    def _list(self, path: str, root: str | None = None, **fields: object) -> list[Json]:
        """Return every page of a list, which some endpoints give under the key `root`."""
        wanted = combine_kwargs(**fields)
        with self._explain_errors():
            pages = PaginatedList(
                lambda _, each: each, self._requester, "GET", path, _root=root, _kwargs=wanted
            )
            try:
                return list(pages)
            except (AttributeError, ValueError):  # how canvasapi fails on any other answer
                raise Refusal(f"{self._server} gave no list at {path}. Is it Canvas?") from None

    def _request(self, method: str, path: str, **fields: object) -> Json:
        with self._explain_errors():
            response = self._requester.request(method, path, _kwargs=combine_kwargs(**fields))
            answer: Json = response.json()
            return answer

    def _headers_for(self, url: str) -> dict[str, str]:
        return self._authorisation if urlsplit(url)[:2] == urlsplit(self._server)[:2] else {}

    @contextlib.contextmanager
    def _explain_errors(self) -> Iterator[None]:
        """Turn a failed request into a UserError. Its own message may quote a signed address."""
        try:
            yield
        except exceptions.InvalidAccessToken as error:
            if "scope" in str(error):
                advice = "Use a token that has no scopes, or ask an administrator to widen these."
                message = f"The scopes of the token in {TOKEN} forbid this. {advice}"
                raise Refusal(message, "Insufficient scopes") from None
            raise UserError(f"Canvas refuses the token in {TOKEN}. Make a new one.") from None
        except exceptions.ResourceDoesNotExist:
            raise Refusal(f"Canvas finds nothing at {self.url}. Check the address.") from None
        except exceptions.BadRequest as error:
            reason = _read_reason(str(error))
            raise Refusal(f"{self._server} refuses this. {reason}".strip(), reason) from None
        except (exceptions.CanvasException, requests.RequestException) as error:
            is_refusal = isinstance(error, exceptions.Unauthorized | exceptions.Forbidden)
            kind = Refusal if is_refusal and "Rate Limit" not in str(error) else UserError
            raise kind(f"{self._server} {_describe_fault(error)}.") from None


def _ignore_refusal() -> contextlib.suppress:
    """Return a context for requests that we can do without. A passing fault still stops us."""
    return contextlib.suppress(Refusal)


def _read_reason(body: str) -> str:
    """Return the reason in the body of Canvas's answer to a grade that it cannot take, or ""."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return str(json.loads(body)["error"])
    return ""


def _describe_fault(error: Exception) -> str:
    """Return what went wrong and what to do, as the words that follow the server's name."""
    if isinstance(error, exceptions.RateLimitExceeded) or "Rate Limit" in str(error):
        return "is still throttling requests. Try again in a few minutes"
    if isinstance(error, exceptions.Unauthorized | exceptions.Forbidden):
        return "does not allow this. Use the token of a teacher in the course"
    if isinstance(error, requests.Timeout):
        return f"gave no answer in {TIMEOUT:g} seconds. Try again later"
    if isinstance(error, requests.ConnectionError):
        return "cannot be reached. Check the address and your connection"
    return f"answered with an error ({type(error).__name__}). Try again later"


def parse_api_time(text: str | None) -> datetime | None:
    """Parse one of the API's times, which may be missing."""
    return datetime.fromisoformat(text) if text else None
