"""These functions provide the workers, from this machine's cores or from a Dask cluster."""

import contextlib
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from autograder.errors import UserError

_CLUSTER_SECONDS = 30  # for a cluster to get a worker
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def count_cores() -> int:
    """Return how many cores this process may keep busy, within any CPU quota that it has."""
    return min([_visible_cores(), *map(math.ceil, _cpu_quotas())])


def _visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _cpu_quotas() -> Iterator[float]:
    """Yield the cores that each control group above this process allows, in either version."""
    lines = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        top = _CGROUPS / "cpu" if controllers else _CGROUPS
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):  # in a container, only the top one is there
            with contextlib.suppress(OSError, ValueError):  # "max" is no limit, and so is -1
                words = " ".join((top / folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield quota / period


def start_pool(temporary: str, *, pinned: bool) -> Executor:
    """Start a process for each core. They keep their temporary files in `temporary`.

    A worker and its child take turns, so when they are `pinned` to one core they share its caches.
    """
    context = multiprocessing.get_context("fork" if _is_worth_forking() else "spawn")
    count = count_cores()
    # Under a quota, every container on the machine would crowd onto the same first cores.
    pinned &= hasattr(os, "sched_setaffinity") and count == _visible_cores()
    started = context.Value("i", 0) if pinned else None
    pool = ProcessPoolExecutor(count, context, _start_worker, (temporary, started))
    with _ignoring_ctrl_c():  # workers inherit this, or each would print a traceback at start-up
        for _ in range(count):
            pool.submit(os.getpid)  # a process starts only for a task
    return pool


def start_lone_worker(temporary: str) -> ProcessPoolExecutor:
    """Return a pool of one process, whose death takes no other along."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, _start_worker, (temporary, None))


def connect_dask(scheduler: str) -> Any:
    """Connect to a scheduler, and wait until it has a worker. Raise UserError if none comes."""
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask. Install this kit's `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
        _wait_for_worker(client)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler with a worker answers at {scheduler}. Start them, or leave out "
            "--scheduler to grade on this machine."
        ) from error
    return client


def require_workers(client: Any) -> None:
    """Give a cluster time to replace its workers, and raise UserError if it has none then."""
    try:
        _wait_for_worker(client)
    except Exception as error:  # Dask raises many kinds when a scheduler has gone
        raise UserError(
            "The Dask cluster has lost all its workers, or its scheduler. The marks stored so far "
            "are kept. Start it again or leave out --scheduler, and run the command again."
        ) from error


def _wait_for_worker(client: Any) -> None:
    """Raise TimeoutError unless the cluster has a worker in time.

    The `timeout` of `wait_for_workers` would wait for ever on a scheduler that does not answer.
    """
    client.sync(client.wait_for_workers, 1, callback_timeout=_CLUSTER_SECONDS)


def _is_worth_forking() -> bool:
    """Return whether to fork the workers, which saves each of them its imports.

    A fork is unsafe once there are threads, and large once nbgrader has been imported.
    """
    is_light = "nbgrader.api" not in sys.modules
    return sys.platform == "linux" and is_light and psutil.Process().num_threads() == 1


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    with contextlib.ExitStack() as afterwards:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
            afterwards.callback(signal.signal, signal.SIGINT, usual)
        yield


def _start_worker(temporary: str, started: Any) -> None:
    """Set up a new worker, so that it ends at Ctrl-C or when its parent does."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tempfile.tempdir = temporary
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    threading.Thread(target=end_with_parent, daemon=True).start()
    if started:
        _pin_to_core(started)


def _pin_to_core(started: Any) -> None:
    """Pin this worker to the next core. `started` counts the workers that have one."""
    cores = sorted(os.sched_getaffinity(0))
    with started.get_lock(), contextlib.suppress(OSError):  # a container may not allow it
        os.sched_setaffinity(0, [cores[started.value % len(cores)]])
        started.value += 1
