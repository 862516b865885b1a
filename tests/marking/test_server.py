"""A marker's token opens the marking page, and nothing else in the course folder."""

import json

import requests
from browsing import TOKEN, serving
from marked_class import graded_class
from support import LESSON, run

LIST_ROUTES = """
import json, pathlib
from autograder.marking.server import create_server
server = create_server(pathlib.Path.cwd(), "any", ["--no-browser", "--port=0"])
rules = server.web_app.default_router.rules
print(json.dumps([route.matcher.regex.pattern for rule in rules for route in rule.target.rules]))
"""


def test_no_file_of_the_course_is_served(tmp_path):
    root = graded_class(tmp_path)
    private = ["gradebook.db", "nbgrader_config.py", f"source/{LESSON}/{LESSON}.ipynb"]
    doors = [
        "files",
        "api/contents",
        "view",
        "static",
        "mark-static",
        "mark-static/..",
        "nbconvert/html",
    ]
    with serving(root, "autograder", "mark", LESSON) as server, requests.Session() as marker:
        marker.trust_env, marker.headers["Authorization"] = False, f"token {TOKEN}"
        paths = [f"{door}/{name}" for door in doors for name in private] + ["api", "metrics"]
        assert [path for path in paths if marker.get(f"{server.address}/{path}").ok] == []
        for path in (
            "",
            f"mark/{LESSON}/overview",
            "mark-static/main.js",
            "static/style/index.css",
        ):
            assert marker.get(f"{server.address}/{path}").ok, path


def test_every_route_is_ours_or_the_logins_whatever_jupyter_is_set_to_load(tmp_path, home_settings):
    home_settings.with_name("jupyter_server_config.py").write_text(
        "c.ServerApp.jpserver_extensions = {'jupyterlab': True, 'jupyter_server_terminals': True}\n"
        "c.ServerApp.extra_services = ['jupyter_server.services.contents.handlers']"
    )
    routes = json.loads(run("python", "-c", LIST_ROUTES, cwd=tmp_path).stdout)
    assert {route.removesuffix("$") for route in routes} == {
        *("/mark-static/(.*)", r"/mark/([^/]+)/(\w+)", "/mark(?:/([^/]+))?/?"),
        *(r"/marker/([^/]+)/(\w+)", "/marker/([^/]+)"),
        *("/login", "/logout", "/?", "(.*)"),
        *("/static/(.*)", r"/(favicon\.ico)", r"/(robots\.txt)"),  # from Jupyter's own package
    }
