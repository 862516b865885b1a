"""Where workers come from: this machine's cores, or a Dask cluster."""

import contextlib
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import Any

import psutil

from autograder.errors import UserError


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_pool(temporary: str, *, pinned: bool) -> Executor:
    """A process for each core, started now. They keep their temporary files in `temporary`.

    A worker and its child take turns, so when they are `pinned` to one core they share its caches.
    """
    context = multiprocessing.get_context("fork" if _is_worth_forking() else "spawn")
    started = context.Value("i", 0) if pinned and hasattr(os, "sched_setaffinity") else None
    pool = ProcessPoolExecutor(core_count(), context, _start_worker, (temporary, started))
    with _ignoring_ctrl_c():  # which they inherit, or each would print a traceback as it starts
        for _ in range(core_count()):
            pool.submit(os.getpid)  # a process starts only for a task
    return pool


def dask_client(scheduler: str) -> Any:
    """A connection to a scheduler that has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask. Install this kit's `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=30)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler with a worker answers at {scheduler}. Start them, or leave out "
            "--scheduler to grade on this machine."
        ) from error
    return client


def _is_worth_forking() -> bool:
    """A fork saves each worker its imports. It is unsafe with threads, and large after nbgrader."""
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
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tempfile.tempdir = temporary
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    threading.Thread(target=end_with_parent, daemon=True).start()
    if started:
        _take_a_core(started)


def _take_a_core(started: Any) -> None:
    """`started` counts the workers that have one."""
    cores = sorted(os.sched_getaffinity(0))
    with started.get_lock(), contextlib.suppress(OSError):  # a container may not allow it
        os.sched_setaffinity(0, [cores[started.value % len(cores)]])
        started.value += 1
