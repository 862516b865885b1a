"""The process from which children are forked. It has never held a reference or a submission."""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
from typing import Any

from . import child, pools, standins
from .confinement import Confinement
from .rehearsal import rehearse


def main(options: dict[str, Any]) -> None:
    """Warm up, say which protections there are, and then serve or fork."""
    confinement = Confinement(options["hidden"], options["protections"], options["user"])
    _preload(["numpy.random", "numpy.polynomial", "numpy.ma", *options["modules"]])
    pools.run_on_threads()
    standins.replace_student_package()
    reading, writing = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.write(writing, json.dumps(confinement.protections).encode() + b"\n")
    if options["control"] is None:
        child.serve(reading, writing, confinement)
    os.close(reading)
    os.close(writing)
    rehearse()
    _fork_on_request(socket.socket(fileno=options["control"]), confinement)


def _fork_on_request(control: socket.socket, confinement: Confinement) -> None:
    while True:
        request, pipes, _, _ = socket.recv_fds(control, 65536, 2)
        if not request:
            return
        _preload(json.loads(request))
        gc.freeze()  # or each child's collector would copy every page
        if (pid := os.fork()) == 0:
            control.close()
            child.serve(pipes[0], pipes[1], confinement)
        try:
            for pipe in pipes:
                os.close(pipe)
            control.send(str(pid).encode())
            control.recv(1)  # returns at once if the grader dies
        finally:
            os.kill(pid, signal.SIGKILL)
            status = os.waitpid(pid, 0)[1]
        control.send(str(os.waitstatus_to_exitcode(status)).encode())


def _preload(modules: list[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with contextlib.suppress(Exception):  # the child will meet it too, and report it
                importlib.import_module(name)
