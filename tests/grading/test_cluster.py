import asyncio
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BIN, RIDGE, Notebook, in_process, run, stored_marks

from autograder.demo.simulation import write_download
from autograder.errors import UserError
from autograder.grading import processes
from autograder.grading.batch import Job, Workers
from autograder.grading.file_selection import Upload

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


@pytest.fixture
def cluster(new_course, tmp_path):
    """Two workers on loopback, in their own copy of the course."""
    copy = shutil.copytree(new_course.root, tmp_path / "worker")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **local) as scheduler:
        address = scheduler.scheduler_address
        command = [BIN / "dask", "worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, cwd=copy, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            with distributed.Client(address) as client:
                client.wait_for_workers(2, timeout=120)
            yield scheduler, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.soak
def test_marks_equal_the_local_run_though_a_worker_is_killed(new_course, tmp_path, cluster):
    scheduler, workers = cluster
    root, local = new_course.root, tmp_path / "worker"
    zipped, _ = write_download(new_course, tmp_path, 20)
    command = [
        BIN / "autograder",
        "grade",
        RIDGE,
        zipped,
        "--scheduler",
        scheduler.scheduler_address,
    ]
    with subprocess.Popen(command, cwd=root) as grading:
        while len(list(root.glob("autograded/*"))) < 5 and grading.poll() is None:
            time.sleep(0.01)
        workers[0].kill()
        assert len(list(root.glob("autograded/*"))) < 20
    assert grading.returncode == 0
    assert not (local / "gradebook.db").exists()
    in_process("grade", RIDGE, zipped, cwd=local)
    assert stored_marks(root) == stored_marks(local)

    with new_course.assignment(RIDGE).declaration_file.open("a") as module:
        module.write("\nex.tolerance = 1\n")
    Notebook(RIDGE).write(root / "inbox" / "ann.ipynb")
    again = ["grade", RIDGE, "inbox", "--scheduler", scheduler.scheduler_address]
    assert "another version" in run("autograder", *again, cwd=root, expect=2).stderr


@pytest.mark.parametrize("fate", ["running", "closed", "silent"])
def test_grading_stops_when_the_cluster_has_gone(new_course, cluster, monkeypatch, fate):
    scheduler, machines = cluster
    jobs = [Job(str(number), [[Upload("a", bytes(Notebook(RIDGE)))]]) for number in range(99)]
    with Workers(new_course.assignment(RIDGE), scheduler.scheduler_address) as workers:
        monkeypatch.setattr(processes, "_CLUSTER_SECONDS", 1, raising=False)
        results = workers.grade(jobs)
        next(results)
        for process in machines:
            process.kill()
        if fate == "closed":
            scheduler.close()
        elif fate == "silent":
            scheduler.scheduler.handlers["identity"] = lambda **_: asyncio.sleep(100)
        with pytest.raises(UserError, match="lost all its workers"):
            ThreadPoolExecutor(1).submit(list, results).result(timeout=90)
