"""One assignment on a Canvas server, through its REST API."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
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


class _PatientSession(requests.Session):
    """Waits when throttled. Only a read is tried again after a fault: a write may have arrived."""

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
    """The token goes only to the server in the assignment's address."""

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
        self._session = self._requester._session = _PatientSession()
        self._authorisation = {"Authorization": f"Bearer {token}"}

    def details(self) -> Json:
        """The assignment, with the due date of those who have none of their own."""
        return self._ask("GET", self._path, override_assignment_dates=False)

    def submissions(self) -> list[Json]:
        """One for each student, whether or not they have handed anything in."""
        wanted = combine_kwargs(include=["user", "group", "submission_comments"])
        path = f"{self._path}/submissions"
        with self._explained():
            found = PaginatedList(
                lambda _, each: each, self._requester, "GET", path, _kwargs=wanted
            )
            return list(found)

    def deducts_for_lateness(self) -> bool:
        """Whether the course has a late policy of Canvas's own."""
        with self._explained(), contextlib.suppress(exceptions.ResourceDoesNotExist):
            answer = self._requester.request("GET", f"{self._course}/late_policy").json()
            return bool((answer.get("late_policy") or {}).get("late_submission_deduction_enabled"))
        return False

    def download(self, url: str, path: Path) -> None:
        """Save an attachment."""
        with self._explained():
            response = self._session.get(url, headers=self._headers_for(url))
            response.raise_for_status()
        path.write_bytes(response.content)

    def upload(self, user: int, name: str, content: bytes) -> int:
        """Store a file for a comment, and return its id. No student sees it yet.

        canvasapi's own upload would add a comment for each file, and skips the last step.
        """
        path = f"{self._path}/submissions/{user}/comments/files"
        slot = self._ask("POST", path, name=name, size=len(content), content_type="text/html")
        with self._explained():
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

    def update(self, user: int, **changes: Json) -> None:
        """Change a student's `submission`, add a `comment`, or both at once."""
        self._ask("PUT", f"{self._path}/submissions/{user}", **changes)

    def _ask(self, method: str, path: str, **fields: object) -> Json:
        with self._explained():
            response = self._requester.request(method, path, _kwargs=combine_kwargs(**fields))
            answer: Json = response.json()
            return answer

    def _headers_for(self, url: str) -> dict[str, str]:
        return self._authorisation if urlsplit(url)[:2] == urlsplit(self._server)[:2] else {}

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """The libraries' messages are left out, since they may quote a signed address."""
        try:
            yield
        except exceptions.InvalidAccessToken:
            raise UserError(f"Canvas refuses the token in {TOKEN}. Make a new one.") from None
        except exceptions.ResourceDoesNotExist:
            raise UserError(f"Canvas finds nothing at {self.url}. Check the address.") from None
        except (exceptions.CanvasException, requests.RequestException) as error:
            raise UserError(f"{self._server} {_fault(error)}.") from None


def _fault(error: Exception) -> str:
    if isinstance(error, exceptions.RateLimitExceeded) or "Rate Limit" in str(error):
        return "is still throttling requests. Try again in a few minutes"
    if isinstance(error, exceptions.Unauthorized | exceptions.Forbidden):
        return "does not allow this. Use the token of a teacher in the course"
    if isinstance(error, requests.Timeout):
        return f"gave no answer in {TIMEOUT:g} seconds. Try again later"
    if isinstance(error, requests.ConnectionError):
        return "cannot be reached. Check the address and your connection"
    return f"answered with an error ({type(error).__name__}). Try again later"
