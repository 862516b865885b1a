"""This module defines the `mark` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from autograder.cli.common import LessonName, open_course, warn
from autograder.errors import UserError
from autograder.reports.terminal import say

if TYPE_CHECKING:
    from autograder.course.assignment import Assignment
    from autograder.marking.server import MarkingServer

_MARKERS = typer.Option(metavar="NAMES", help="Print a personal link for each, as in ann,bob.")
_WITHDRAW = typer.Option(metavar="NAMES", help="Stop these markers' links from working.")


def mark(
    context: typer.Context,
    lesson: LessonName,
    markers: Annotated[list[str] | None, _MARKERS] = None,
    withdraw: Annotated[list[str] | None, _WITHDRAW] = None,
    port: Annotated[int | None, typer.Option(help="By default, the first free from 8888.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, or only print its address.")] = True,
) -> None:
    """Open the marking page. Any other option goes to Jupyter's server."""
    from autograder.gradebook.markers import change_team, parse_names, read_team
    from autograder.marking import links
    from autograder.marking.api import MarkingApi
    from autograder.marking.server import create_server, find_running_server

    assignment = MarkingApi(open_course().root, lesson).assignment
    root = assignment.course.root
    if markers or withdraw:
        if context.args and not context.args[0].startswith("-"):  # as in `--markers ann, bob`
            raise UserError(f"'{context.args[0]}' is no option. Put a list with spaces in quotes.")
        joining, leaving = (parse_names(each) if each else [] for each in (markers, withdraw))
        change_team(assignment, joining, leaving)
        if leaving:
            say(f"Withdrawn: {', '.join(leaving)}. The marks that they gave are kept.")
        if not joining:
            return
        if running := find_running_server(root, port or links.recall_port(root)):
            links.remember_port(root, running["port"])
            _show_links(assignment, running["address"])
            say("The server is running already, and accepts these links now.")
            return
    options = [f"--port={port}"] if port else []
    if not browser:
        options.append("--no-browser")
    server = create_server(root, assignment.name, [*options, *context.args])
    if read_team(assignment):
        _prepare_for_team(server, assignment, is_port_chosen=bool(port))
        _show_links(assignment, server.address)
        say("The address below is the lead marker's. Keep it to yourself.")
    server.start()


def _prepare_for_team(
    server: "MarkingServer", assignment: "Assignment", is_port_chosen: bool
) -> None:
    """Refuse a server on which anyone could lead, and keep the links' port for the next run."""
    from autograder.marking import links

    if not server.identity_provider.auth_enabled:
        raise UserError(
            "Jupyter's login is turned off, so every marker could act as the lead. Pass "
            "--IdentityProvider.token=SECRET, with a secret of your own."
        )
    root = assignment.course.root
    usual = links.recall_port(root)
    if is_port_chosen or not usual:
        links.remember_port(root, server.port)
    elif usual != server.port:
        warn([f"Links that you gave out use port {usual}, but this server is on {server.port}."])


def _show_links(assignment: "Assignment", address: str) -> None:
    from autograder.gradebook.markers import read_team
    from autograder.marking.links import build_link

    team = read_team(assignment)
    width = max(len(each.name) for each in team)
    say(f"Give each marker of {assignment.name} their own link:", "bold")
    for each in team:
        link = build_link(assignment.course.root, address, assignment.name, each.link_id or "")
        say(f"  {each.name:{width}}  {link}")
