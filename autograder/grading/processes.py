"""Where workers come from: this machine's cores, or a Dask cluster."""

import contextlib
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import Any

import psutil

from autograder.errors import UserError


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_pool(temporary: str, *, pinned: bool) -> Executor:
    """A process for each core. They keep their temporary files in the folder that is given.

    A worker and its child take turns, so when they are `pinned` to one core they share its caches.
    """
    context = multiprocessing.get_context("fork" if _is_worth_forking() else "spawn")
    started = context.Value("i", 0) if pinned and hasattr(os, "sched_setaffinity") else None
    return ProcessPoolExecutor(core_count(), context, _start_worker, (temporary, started))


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
