"""The service as a process with its own workers, when work is slow and when it is killed."""

import contextlib
import itertools
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from hub_course import HALF_RIGHT, RIGHT, from_now, scores, starter
from hubs import wait_for
from support import stored_marks

from autograder.course.course import Course
from autograder.gradebook.attempt_store import list_unfiled


@contextlib.contextmanager
def running(service):
    service.start_process()
    try:
        yield
    finally:
        if service.process.poll() is None:
            service.end_process(signal.SIGTERM)
            assert service.process.returncode == 0


@pytest.mark.soak
def test_slow_work_holds_nobody_else_up_and_workers_see_a_changed_lesson(idle_service):
    service, root = idle_service, idle_service.root
    service.configure(step_seconds=100, notebook_seconds=1000, real_kernel=["ps1"])
    with running(service), ThreadPoolExecutor(5) as threads:
        refused = service.request("staff", "POST", "api/ps1/settings", json={"open": True})
        assert "real_kernel" in refused.json()["message"]
        service.set("starter", open=True, released=True)
        # They are more than the workers, unless the machine has many cores.
        for number, student in enumerate(stuck := ["ann", "ann", "cy", "di", "ed"]):
            work = starter(root, f"import time; time.sleep(90 + {number})")
            threads.submit(service.hand_in, student, "starter", work)
        wait_for(lambda: all(len(service.attempts(s, "starter")) == stuck.count(s) for s in stuck))
        assert service.hand_in("bob", "starter", starter(root))["score"] == 3

        module = root / "lessons" / "starter.py"
        module.write_text(
            module.read_text().replace('"assumes-order",\n    0.5', '"assumes-order",\n    0.75')
        )
        assert scores(service.hand_in("bob", "starter", starter(root, HALF_RIGHT)))["spread"] == 1.5
        assert {e["status"] for s in stuck for e in service.attempts(s, "starter")} == {"queued"}
        service.end_process(signal.SIGTERM)
    assert list_unfiled(Course(root)) == {(student, "starter") for student in stuck}


@pytest.mark.soak
def test_every_receipt_survives_being_killed_at_random(idle_service, own_process):
    service, root, chance = idle_service, idle_service.root, random.Random(0)
    receipts, numbers = [], itertools.count()

    def keep_handing_in(student):
        with contextlib.suppress(requests.RequestException):
            while True:
                number = next(numbers)
                work = starter(root, f"{(RIGHT, HALF_RIGHT)[number % 2]}  # {number}")
                answer = service.request(student, "POST", "api/starter/attempts", data=bytes(work))
                if answer.status_code == 429:  # what a kill left unfiled is being graded again
                    time.sleep(0.5)
                else:
                    assert answer.status_code == 201, answer.text
                    receipts.append((student, answer.json()))

    for kill in range(int(os.environ.get("KILLS", 1))):
        with running(service), ThreadPoolExecutor(3) as threads:
            if not kill:
                service.set("starter", open=True, due=from_now(days=-1))
            enough = len(receipts) + 3
            students = [threads.submit(keep_handing_in, f"s{(kill + n) % 5}") for n in range(3)]
            wait_for(lambda enough=enough: len(receipts) >= enough)
            time.sleep(chance.uniform(0, 0.5))
            service.end_process(signal.SIGKILL)
        assert [each.result() for each in students] == [None] * 3
    with running(service):
        wait_for(lambda: not list_unfiled(Course(root)))
        for student, receipt in receipts:
            attempts = service.attempts(student, "starter")
            assert attempts[receipt["attempt"] - 1] == receipt
            assert all(each["status"] == "graded" and each["digest"] for each in attempts)
    marks = stored_marks(root)
    service("grade", "starter")
    assert stored_marks(root) == marks
