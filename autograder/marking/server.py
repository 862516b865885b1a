"""This module adds the marking page to any Jupyter server, and makes one that has nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

from jupyter_server.base.handlers import FileFindHandler, RedirectWithParams, Template404
from jupyter_server.serverapp import ServerApp, list_running_servers
from jupyter_server.utils import url_path_join

from autograder.marking import handlers, links


def _load_jupyter_server_extension(server: ServerApp) -> None:
    apis = {"apis": handlers.ApiCache(Path(server.config.Marking.get("course", server.root_dir)))}
    static = {"path": str(Path(__file__).with_name("static")), "no_cache_paths": ["/"]}
    routes = [
        (r"mark-static/(.*)", FileFindHandler, static),
        (r"mark/([^/]+)/(\w+)", handlers.LeadApiHandler, apis),
        (r"mark(?:/([^/]+))?/?", handlers.LeadPageHandler, apis),
    ]
    if isinstance(server, MarkingServer):  # any other keeps everything behind its own login
        routes += [
            (r"marker/([^/]+)/(\w+)", handlers.MarkerApiHandler, apis),
            (r"marker/([^/]+)", handlers.MarkerPageHandler, apis),
        ]
    rules = [(url_path_join(server.base_url, path), *rest) for path, *rest in routes]
    server.web_app.add_handlers(".*$", rules)


class MarkingServer(ServerApp):
    """This server has only the marking page and Jupyter's login, so other markers may use it."""

    default_services = ()  # type: ignore[assignment]

    @property
    def address(self) -> str:
        """Return the start of every link to this server, which ends with a slash."""
        return urljoin(self.custom_display_url or self.connection_url, self.base_url)

    def server_info(self) -> dict[str, Any]:
        """Add what a second command needs to Jupyter's record of a running server."""
        ours = {"marking_course": str(self.config.Marking.course), "address": self.address}
        return super().server_info() | ours

    def init_webapp(self) -> None:
        """Drop every other route of Jupyter's. The page adds its own afterwards.

        Jupyter adds routes that no setting turns off, such as /files/ for the whole folder.
        """
        super().init_webapp()
        login = [handler for _, handler in self.identity_provider.get_handlers()]
        kept = {*login, RedirectWithParams, Template404, FileFindHandler}  # the last, for its style
        router = self.web_app.wildcard_router
        router.rules = [rule for rule in router.rules if rule.target in kept]

    def init_server_extensions(self) -> None:
        """Load no extension but ours, whichever the user's Jupyter settings turn on."""
        self.jpserver_extensions = {"autograder.marking": True}
        super().init_server_extensions()


def find_running_server(root: Path, port: int | None) -> dict[str, Any] | None:
    """Return Jupyter's record of a marking server for this course, on the port if one is given."""
    ours = (each for each in list_running_servers() if each.get("marking_course") == str(root))
    guarded = (each for each in ours if each["token"] or each["password"])
    return next((each for each in guarded if port in (None, each["port"])), None)


def create_server(root: Path, assignment_name: str, options: Sequence[str]) -> MarkingServer:
    """Return the server, ready to start. The options are Jupyter's own."""
    server = MarkingServer.instance()
    if port := links.recall_port(root):
        server.port = port  # unless an option or a setting names another
    ours = [
        f"--Marking.course={root}",
        f"--MarkingServer.default_url=/mark/{quote(assignment_name)}",
        "--MarkingServer.allow_root=True",  # as there is nothing here that runs code
        "--MarkingServer.answer_yes=True",
    ]
    if "--no-browser" not in options:
        ours.append("--MarkingServer.open_browser=True")
    server.initialize([*ours, *options], find_extensions=False)
    return server
