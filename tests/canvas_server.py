"""A local stand-in for Canvas's REST API, and for the other host that it keeps files on."""

import contextlib
import email
import itertools
import json
import re
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "1234~simulated-token"
PAGE = 3  # the most that this server gives, whatever is asked
REFUSED = 403, {"status": "unauthorized", "errors": [{"message": "Not allowed."}]}, {}
OPEN_PERIOD, CLOSED_PERIOD = 1, 2
GPA_SCHEME = {4.0: 1.0, 3.0: 0.85, 2.0: 0.75, 1.0: 0.65}  # a grade, and its share of the points


class Canvas:
    """One course. Every fifth request is throttled, in the old way or the new."""

    def __init__(self):
        self.assignments, self.submissions, self.files = {}, {}, {}
        self.groups = {}  # {assignment: {user: their group today}}
        self.test_student = None
        self.has_late_policy = False
        self.allows_includes = True  # a scoped token may not
        self.knows_prefer_points = True  # older versions do not
        self.withheld = {}  # {a pattern for paths: the status that they answer}
        self.faults = {}  # {(method, how many of those have come): "refuse", "lose" or "stall"}
        self.counts = {}
        self.tokens_seen_elsewhere = []
        self._ids, self._requests = itertools.count(500), itertools.count(1)

    @contextlib.contextmanager
    def serving(self):
        with _serve(self._api) as self.url, _serve(self._store) as self.store_url:
            yield self

    def add_assignment(self, id_, due_at, **details):
        usual = {
            "name": f"Lab {id_}", "points_possible": 100, "grading_type": "points",
            "published": True, "moderated_grading": False, "grades_published": True,
            "anonymize_students": False, "group_category_id": None,
        }  # fmt: skip
        self.assignments[id_] = usual | {"id": id_, "due_at": due_at} | details
        self.submissions[id_], self.groups[id_] = {}, {}
        return f"{self.url}/courses/1/assignments/{id_}"

    def enrol(self, assignment, user, name, group=None, **fields):
        new = {
            "user_id": user, "user": {"id": user, "sortable_name": name},
            "group": {"id": None, "name": None}, "attempt": None, "submitted_at": None,
            "excused": None, "score": None, "entered_score": None, "points_deducted": None,
            "grade_matches_current_submission": True, "workflow_state": "unsubmitted",
            "late_policy_status": None, "custom_grade_status_id": None,
            "cached_due_date": self.assignments[assignment]["due_at"],
            "grading_period_id": OPEN_PERIOD, "submission_comments": [],
        }  # fmt: skip
        self.submissions[assignment].setdefault(user, new).update(fields)
        if group:
            self.join(assignment, [user], group)

    def join(self, assignment, users, group):
        """Moves students to a group. Their submissions show it once they are next written."""
        self.assignments[assignment]["group_category_id"] = assignment
        self.groups[assignment] |= dict.fromkeys(users, group)

    def submit(self, assignment, users, files, at):
        attachments = []
        for name, content in files.items():
            self.files[id_ := next(self._ids)] = content
            url = f"{self.url}/files/{id_}/download"
            attachments.append({"id": id_, "display_name": name, "size": len(content), "url": url})
        for user in users:
            entry = self._touch(assignment, user)
            entry.update(
                submitted_at=at, attachments=attachments, attempt=(entry["attempt"] or 0) + 1,
                workflow_state="submitted", late_policy_status=None,
                grade_matches_current_submission=entry["score"] is None,
            )  # fmt: skip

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
        for pattern, status in self.withheld.items():
            if re.search(pattern, path):
                return status, *REFUSED[1:]
        if path == "/api/v1/courses/1/late_policy" and self.has_late_policy:
            return 200, {"late_policy": {"late_submission_deduction_enabled": True}}, {}
        if path == "/api/v1/courses/1/grading_periods":
            periods = [{"id": n, "is_closed": n == CLOSED_PERIOD} for n in (1, 2)]
            return 200, {"grading_periods": periods}, {}
        if (people := self._list_people(path.removeprefix("/api/v1/"), fields)) is not None:
            return self._page(people, path, fields)
        match = re.fullmatch(r"/api/v1/courses/1/assignments/(\d+)(/submissions)?/?(\d*)(.*)", path)
        if not match or (assignment := int(match[1])) not in self.assignments:
            return None
        if not match[2]:
            return 200, self.assignments[assignment], {}
        if not match[3]:
            asked = fields.get("include[]", ()) if self.allows_includes else ()
            entries = self.submissions[assignment].values()
            return self._page([_show(each, asked) for each in entries], path, fields)
        if (method, match[4]) == ("POST", "/comments/files"):
            slot = {"key": next(self._ids), "size": fields["size"][0]}
            return 200, {"upload_url": f"{self.store_url}/upload", "upload_params": slot}, {}
        return self._update(assignment, int(match[3]), fields) if method == "PUT" else None

    def _list_people(self, path, fields):
        """The answer of an endpoint that lists users or groups, or None for any other."""
        users = {u: e["user"] for each in self.submissions.values() for u, e in each.items()}
        if path == "courses/1/users":
            wants_fake = fields["enrollment_type[]"] == ["student_view"]
            return [users[u] for u in users if (u == self.test_student) == wants_fake]
        if match := re.fullmatch(r"group_categories/(\d+)/groups", path):
            return list({g["id"]: g for g in self.groups[int(match[1])].values()}.values())
        if match := re.fullmatch(r"groups/(\d+)/users", path):
            pairs = (pair for each in self.groups.values() for pair in each.items())
            return [users[user] for user, group in pairs if group["id"] == int(match[1])]
        if match := re.fullmatch(r"courses/1/assignments/(\d+)/users/(\d+)/group_members", path):
            return [{"id": str(user)} for user in self._mates(int(match[1]), int(match[2]))]
        return None

    def _page(self, items, path, fields):
        start = int(fields.get("page", [0])[0])
        link = f'<{self.url}{path}?{urlencode(fields | {"page": start + PAGE}, True)}>; rel="next"'
        return 200, items[start:][:PAGE], {"Link": link} if items[start + PAGE :] else {}

    def _mates(self, assignment, user):
        groups = self.groups[assignment]
        return sorted(u for u in groups if groups[u] == groups.get(user)) or [user]

    def _touch(self, assignment, user):
        """A submission that is about to be written, which gives it the student's present group."""
        entry = self.submissions[assignment][user]
        entry["group"] = self.groups[assignment].get(user, {"id": None, "name": None})
        return entry

    def _update(self, assignment, user, fields):
        details, entries = self.assignments[assignment], self.submissions[assignment]
        grade = fields.get("submission[posted_grade]", [None])[0]
        excuses = fields.get("submission[excuse]") == ["true"]
        is_closed = entries[user]["grading_period_id"] == CLOSED_PERIOD
        is_open = details["published"] and details["grades_published"] and not is_closed
        if (grade is not None or excuses) and not is_open:
            return REFUSED
        reached = [user]
        if grade is not None:
            if not details.get("grade_group_students_individually"):
                mates = self._mates(assignment, user)
                reached = [each for each in mates if each == user or not entries[each]["excused"]]
            for each in reached:
                if entries[each]["grading_period_id"] == CLOSED_PERIOD:
                    return 400, {"error": "A member's grading period is closed"}, {}
                self._grade(self._touch(assignment, each), self._interpret(details, grade, fields))
        if excuses:
            self._touch(assignment, user).update(excused=True, score=None, entered_score=None)
        for text in fields.get("comment[text_comment]", ()):
            files = list(map(int, fields.get("comment[file_ids][]", ())))
            attempt = next(map(int, fields.get("comment[attempt]", ())), None)
            comment = {"comment": text, "file_ids": files, "attempt": attempt}
            self._touch(assignment, user)["submission_comments"].append(comment)
        answer = _show(entries[user], ["submission_comments"])
        return 200, answer | {"all_submissions": [_show(entries[u], ()) for u in reached]}, {}

    def _interpret(self, details, grade, fields):
        """The points that a posted grade stands for. A blank one clears the grade."""
        as_points = self.knows_prefer_points and fields.get("prefer_points_over_scheme") == ["true"]
        points = float(grade) if grade else None
        if details["grading_type"] == "gpa_scale" and not as_points and points in GPA_SCHEME:
            return GPA_SCHEME[points] * details["points_possible"]
        return points

    def _grade(self, entry, points):
        lost = 10 if self.has_late_policy and points and _show(entry, ())["late"] else None
        entry.update(
            entered_score=points, score=points and points - (lost or 0), points_deducted=lost,
            excused=False, grade_matches_current_submission=True, workflow_state="graded",
        )  # fmt: skip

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


def _show(entry, includes):
    """A submission as the API gives it. A status that was set by hand decides before the times."""
    times, status = (entry["submitted_at"], entry["cached_due_date"]), entry["late_policy_status"]
    seconds = 0
    if status == "late":
        seconds = entry.get("seconds_late_override") or 0
    elif all(times):
        submitted, due = map(datetime.fromisoformat, times)
        seconds = max(0, int((submitted - due).total_seconds()))
    is_late = status == "late" if status else seconds > 0
    is_late = is_late and not (entry["excused"] or entry["custom_grade_status_id"])
    hidden = {"user", "group", "submission_comments", "seconds_late_override"} - set(includes)
    shown = {name: value for name, value in entry.items() if name not in hidden}
    return shown | {"late": is_late, "seconds_late": seconds}


@contextlib.contextmanager
def _serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body, url = (
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
                urlsplit(self.path),
            )
            is_form = "urlencoded" in (self.headers["Content-Type"] or "")
            fields = parse_qs(body.decode() if is_form else url.query, keep_blank_values=True)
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
