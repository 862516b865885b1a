"""Stops code that takes too long, in the process that runs it."""

import contextlib
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any


class OutOfTime(BaseException):
    """Not an Exception, so that an answer's own `except` lets it through."""


@contextlib.contextmanager
def time_limit(seconds: float, *, of_cpu: bool = False) -> Iterator[None]:
    """Raises OutOfTime in the block. Windows has no such timer, so there the block runs on."""

    def expire(*_: Any) -> None:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        if not any(file.startswith("<frozen importlib") for file in files):
            raise OutOfTime  # never in an import, which would leave the package broken

    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    timer = signal.ITIMER_VIRTUAL if of_cpu else signal.ITIMER_REAL
    alarm = signal.SIGVTALRM if of_cpu else signal.SIGALRM
    previous = signal.signal(alarm, expire)
    signal.setitimer(timer, seconds, 0.2)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
        signal.signal(alarm, previous)
