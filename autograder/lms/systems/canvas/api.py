"""This module reads and changes one assignment on a Canvas server, through its REST API."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.util import combine_kwargs

from autograder.errors import UserError
from autograder.gradebook.lms_accommodations import LmsAccommodations, LmsEntry
from autograder.lms.archive import File, SizeLimits, unzip, wrap_saved_file
from autograder.lms.downloads import Attempt, Download, Submission
from autograder.lms.systems.canvas import Canvas

TOKEN = "CANVAS_TOKEN"
TIMEOUT = 60.0  # seconds without an answer
PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0, 30.0)  # before each new try

Json = dict[str, Any]

_ADDRESS = re.compile(r"(https?://[^/@\s]+)/courses/(\d+)/assignments/(\d+)(?:[/?#].*)?")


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
        wanted = combine_kwargs(include=["user", "group", "submission_comments"])
        path = f"{self._path}/submissions"
        with self._explain_errors():
            found = PaginatedList(
                lambda _, each: each, self._requester, "GET", path, _kwargs=wanted
            )
            return list(found)

    def deducts_for_lateness(self) -> bool:
        """Return whether the course has a late policy of Canvas's own."""
        with self._explain_errors(), contextlib.suppress(exceptions.ResourceDoesNotExist):
            answer = self._requester.request("GET", f"{self._course}/late_policy").json()
            return bool((answer.get("late_policy") or {}).get("late_submission_deduction_enabled"))
        return False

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

    def update(self, user: int, **changes: Json) -> None:
        """Change a student's `submission`, add a `comment`, or both at once."""
        self._request("PUT", f"{self._path}/submissions/{user}", **changes)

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
        except exceptions.InvalidAccessToken:
            raise UserError(f"Canvas refuses the token in {TOKEN}. Make a new one.") from None
        except exceptions.ResourceDoesNotExist:
            raise UserError(f"Canvas finds nothing at {self.url}. Check the address.") from None
        except (exceptions.CanvasException, requests.RequestException) as error:
            raise UserError(f"{self._server} {_describe_fault(error)}.") from None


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


def fetch_work(
    canvas: CanvasAssignment,
    folder: Path,
    limits: SizeLimits,
    on_progress: Callable[[int, int], object],
) -> tuple[Download, datetime | None]:
    """Save the class's files in `folder`, and return them as a download, with the due date."""
    details, entries = canvas.fetch_details(), canvas.fetch_submissions()
    if not all(each.get("user_id") for each in entries):
        raise UserError("Canvas hides who is who in this assignment. Grade its download.")
    files = _fetch_attachments(canvas, entries, folder, limits, on_progress)
    due = parse_api_time(details.get("due_at"))
    by_id = {str(each["user_id"]): each for each in entries}
    handed_in = [each for _, each in sorted(by_id.items()) if each.get("submitted_at")]
    submissions = [_make_submission(each, files, limits) for each in handed_in]
    download = Download(Canvas(), f"'{details['name']}'", submissions)
    now, given = datetime.now(UTC), {}
    for student, entry in by_id.items():
        own_due = parse_api_time(entry.get("cached_due_date"))
        download.roster[student] = _read_name(entry)
        own_due = None if own_due == due else own_due
        given[student] = LmsEntry(student, now, bool(entry.get("excused")), True, own_due)
    download.accommodations = LmsAccommodations(Canvas.name, given, is_live=True)
    return download, due


def parse_api_time(text: str | None) -> datetime | None:
    """Parse one of the API's times, which may be missing."""
    return datetime.fromisoformat(text) if text else None


def _read_name(entry: Json) -> str:
    """Return the student's name in a submission, surname first."""
    user = entry.get("user") or {}
    return str(user.get("sortable_name") or user.get("name") or "")


def _fetch_attachments(
    canvas: CanvasAssignment,
    entries: list[Json],
    folder: Path,
    limits: SizeLimits,
    on_progress: Callable[[int, int], object],
) -> dict[int, File]:
    """Save each attachment once, and return them by id. A group's members share theirs."""
    owned = {a["id"]: (each, a) for each in entries for a in each.get("attachments") or ()}
    files = {}
    for done, (id_, (entry, attachment)) in enumerate(owned.items(), 1):
        path, name, size = folder / str(done), attachment["display_name"], attachment.get("size", 0)
        if size <= limits.file_bytes:  # a larger one is refused when it is read
            canvas.download(attachment["url"], path)
            size = path.stat().st_size
        address = f"{entry['user_id']}_{id_}_{name}"
        files[id_] = wrap_saved_file(path, name.replace("/", "_"), size, limits, address)
        on_progress(done, len(owned))
    return files


def _make_submission(entry: Json, files: dict[int, File], limits: SizeLimits) -> Submission:
    """Convert one of the API's submissions into ours."""
    notes: list[str] = []
    attached = [files[each["id"]] for each in entry.get("attachments") or ()]
    found = [file for each in attached for file in unzip(each, limits, notes)]
    is_late = bool(entry.get("late"))
    attempt = Attempt(found, parse_api_time(entry["submitted_at"]), is_late, on_time=not is_late)
    user, group = str(entry["user_id"]), (entry.get("group") or {}).get("name") or ""
    return Submission(user, _read_name(entry), user, [attempt], notes, group)
