"""The process in which student code runs. It gets plain data, and answers in JSON lines."""

import json
import marshal
import os
import sys
import tempfile
from typing import Any, BinaryIO, NoReturn

from .confinement import Confinement
from .limits import Limits
from .namespace import Namespace


class Line:
    """The child's end of the line to the grader."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies

    def receive(self) -> Any:
        """The next request. marshal carries only JSON's types, and compiled cells."""
        return marshal.loads(self._requests.read(int.from_bytes(self._requests.read(4))))

    def send(self, reply: dict[str, Any]) -> None:
        """One reply."""
        self._replies.write(json.dumps(reply).encode() + b"\n")
        self._replies.flush()


def serve(reading: int, writing: int, confinement: Confinement) -> NoReturn:
    """Confine this process, and then carry out requests until it is ended."""
    try:
        line = Line(open(reading, "rb"), open(writing, "wb"))  # noqa: SIM115
        scratch, materials, given_limits, callables = line.receive()
        limits = Limits(**given_limits)
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch
        sys.path.insert(0, scratch)
        if hasattr(os, "register_at_fork"):  # a grandchild must not hold the line open
            os.register_at_fork(after_in_child=lambda: os.close(writing))
        try:
            confinement.apply(scratch, materials, limits)
        except Exception as error:
            line.send({"failed": repr(error)})
            raise
        namespace = Namespace(line.send, line.receive, limits, callables)
        line.send({})
        while True:
            method, arguments = line.receive()
            line.send(getattr(namespace, method)(*arguments))
    finally:
        os._exit(1)
