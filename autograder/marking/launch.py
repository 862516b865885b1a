"""A Jupyter server for the marking page alone."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from jupyter_server.serverapp import ServerApp


class MarkingServer(ServerApp):
    """With no kernels, terminals or files, so that its address can be given to other markers."""

    default_services = ("auth", "security")  # type: ignore[assignment]


def serve(root: Path, lesson: str, options: Sequence[str]) -> None:
    """Serve until interrupted. The options are Jupyter's own."""
    server = MarkingServer.instance()
    ours = [
        f"--Marking.course={root}",
        f"--MarkingServer.default_url=/mark/{quote(lesson)}",
        "--MarkingServer.jpserver_extensions=autograder.marking=True",
        "--MarkingServer.allow_root=True",  # as there is nothing here that runs code
        "--MarkingServer.answer_yes=True",
        *([] if "--no-browser" in options else ["--MarkingServer.open_browser=True"]),
    ]
    server.initialize([*ours, *options], find_extensions=False)
    server.start()
