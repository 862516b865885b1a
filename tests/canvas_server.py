"""A local stand-in for Canvas's REST API, and for the other host that it keeps files on."""

import contextlib
import email
import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "1234~simulated-token"
PAGE = 3  # the most that this server gives, whatever is asked


class Canvas:
    """One course. Every fifth request is throttled, in the old way or the new."""

    def __init__(self):
        self.assignments, self.submissions, self.files = {}, {}, {}
        self.has_late_policy = False
        self.faults = {}  # {(method, how many of those have come): "refuse", "lose" or "stall"}
        self.counts = {}
        self.tokens_seen_elsewhere = []
        self._ids, self._requests = itertools.count(500), itertools.count(1)

    @contextlib.contextmanager
    def serving(self):
        with _serve(self._api) as self.url, _serve(self._store) as self.store_url:
            yield self

    def add_assignment(self, id_, due_at, **details):
        usual = {"name": f"Lab {id_}", "points_possible": 100, "grading_type": "points"}
        self.assignments[id_] = usual | {"id": id_, "due_at": due_at} | details
        self.submissions[id_] = {}
        return f"{self.url}/courses/1/assignments/{id_}"

    def enrol(self, assignment, user, name, **fields):
        new = {
            "user_id": user, "user": {"sortable_name": name}, "group": {"id": None, "name": None},
            "submitted_at": None, "excused": None, "score": None, "entered_score": None,
            "cached_due_date": self.assignments[assignment]["due_at"], "submission_comments": [],
        }  # fmt: skip
        self.submissions[assignment].setdefault(user, new).update(fields)

    def submit(self, assignment, users, files, at):
        attachments = []
        for name, content in files.items():
            self.files[id_ := next(self._ids)] = content
            url = f"{self.url}/files/{id_}/download"
            attachments.append({"id": id_, "display_name": name, "size": len(content), "url": url})
        for user in users:
            entry = self.submissions[assignment][user]
            entry.update(
                submitted_at=at, late=at > entry["cached_due_date"], attachments=attachments
            )

    def feedback(self, assignment, user):
        comments = self.submissions[assignment][user]["submission_comments"]
        return [self.files[id_].decode() for comment in comments for id_ in comment["file_ids"]]

    def _api(self, method, path, fields, headers, _body):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return (
                401,
                {"errors": [{"message": "Invalid access token."}]},
                {"WWW-Authenticate": "x"},
            )
        if (number := next(self._requests)) % 5 == 0:
            return (429 if number % 2 else 403), b"403 Forbidden (Rate Limit Exceeded)", {}
        self.counts[method] = self.counts.get(method, 0) + 1
        fault = self.faults.get((method, self.counts[method]))
        answer = None if fault == "refuse" else self._route(method, path, fields)
        if fault == "stall":
            time.sleep(1.5)
        return (500, b"", {}) if fault in ("refuse", "lose") else answer or (404, {}, {})

    def _route(self, method, path, fields):
        if match := re.fullmatch(r"/files/(\d+)/download", path):
            return 302, b"", {"Location": f"{self.store_url}/{match[1]}"}
        if match := re.fullmatch(r"/api/v1/files/(\d+)", path):
            return 200, {"id": int(match[1])}, {}
        if path == "/api/v1/courses/1/late_policy" and self.has_late_policy:
            return 200, {"late_policy": {"late_submission_deduction_enabled": True}}, {}
        match = re.fullmatch(r"/api/v1/courses/1/assignments/(\d+)(/submissions)?/?(\d*)(.*)", path)
        if not match or (assignment := int(match[1])) not in self.assignments:
            return None
        if not match[2]:
            return 200, self.assignments[assignment], {}
        if not match[3]:
            return self._page(assignment, path, fields)
        if (method, match[4]) == ("POST", "/comments/files"):
            slot = {"key": next(self._ids), "size": fields["size"][0]}
            return 200, {"upload_url": f"{self.store_url}/upload", "upload_params": slot}, {}
        return self._update(assignment, int(match[3]), fields) if method == "PUT" else None

    def _page(self, assignment, path, fields):
        start = int(fields.get("page", [0])[0])
        hidden = {"user", "group", "submission_comments"} - set(fields.get("include[]", ()))
        entries = list(self.submissions[assignment].values())
        page = [{k: v for k, v in e.items() if k not in hidden} for e in entries[start:][:PAGE]]
        link = f'<{self.url}{path}?{urlencode(fields | {"page": start + PAGE}, True)}>; rel="next"'
        return 200, page, {"Link": link} if entries[start + PAGE :] else {}

    def _update(self, assignment, user, fields):
        entries = self.submissions[assignment]
        entry, group = entries[user], entries[user]["group"]["id"]
        is_shared = group and not self.assignments[assignment].get(
            "grade_group_students_individually"
        )
        for grade in map(float, fields.get("submission[posted_grade]", ())):
            mates = [each for each in entries.values() if each["group"]["id"] == group]
            for each in mates if is_shared else [entry]:
                lost = 10 if self.has_late_policy and each.get("late") else 0
                each.update(entered_score=grade, score=grade - lost, excused=False)
        if fields.get("submission[excuse]") == ["true"]:
            entry.update(excused=True, score=None, entered_score=None)
        for text in fields.get("comment[text_comment]", ()):
            files = list(map(int, fields.get("comment[file_ids][]", ())))
            entry["submission_comments"].append({"comment": text, "file_ids": files})
        return 200, entry, {}

    def _store(self, method, path, _fields, headers, body):
        self.tokens_seen_elsewhere += [headers["Authorization"]] * ("Authorization" in headers)
        if method == "GET":
            return 200, self.files[int(path[1:])], {}
        form = email.message_from_bytes(
            f"Content-Type: {headers['Content-Type']}\n\n".encode() + body
        )
        key, size, content = (part.get_payload(decode=True) for part in form.get_payload())
        assert len(content) == int(size)
        self.files[int(key)] = content
        return (
            201 if int(key) % 2 else 303,
            b"",
            {"Location": f"{self.url}/api/v1/files/{int(key)}"},
        )


@contextlib.contextmanager
def _serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body, url = (
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
                urlsplit(self.path),
            )
            is_form = "urlencoded" in (self.headers["Content-Type"] or "")
            fields = parse_qs(body.decode() if is_form else url.query)
            status, content, headers = answer(self.command, url.path, fields, self.headers, body)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            with contextlib.suppress(ConnectionError):  # the client has stopped waiting
                self.send_response(status)
                for header in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
