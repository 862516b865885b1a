"""`autograder hub` and `connect_jupyterhub` keep students' accounts out of the course."""

import asyncio
import contextlib
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil
import pytest
from hubs import folder_for_hub, free_port, needs_root, own_hub
from jupyterhub.spawner import LocalProcessSpawner, SpawnException
from support import BIN, RIDGE, in_process, make_course, starter_course
from traitlets.config.loader import Config

from autograder.errors import UserError
from autograder.files import BUNDLED, PACKAGE
from autograder.gradebook.openings import change_opening
from autograder.hub import ACCESS_SCOPE, URL_VARIABLE, hosting
from autograder.hub.hosting import accounts, connecting, isolation, private_paths, standalone
from autograder.hub.hosting.passwords import PasswordLogin, add_logins, read_logins
from autograder.hub.hosting.view import View
from autograder.settings import connect_jupyterhub


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Undoes the wrapping of JupyterHub's spawner, and saves the second that a subprocess takes."""
    monkeypatch.setattr(LocalProcessSpawner, "start", LocalProcessSpawner.start)
    for module in (connecting, standalone):
        monkeypatch.setattr(module, "read_private_paths", private_paths._list_private_paths)


@pytest.fixture
def public():
    with TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture
def root(public):
    """A closed course with none of the kit's lessons, on a hub whose servers are /bin/true."""
    starter_course(public / "course").chmod(0o750)
    settings = f"c.StudentSpawner.homes = '{public}/h'\nc.Spawner.cmd = ['/bin/true']\n"
    (public / "course/jupyterhub_config.py").write_text(settings)
    return public / "course"


def prepare(root, port=None):
    standalone.CourseHub(root, None, port or free_port()).prepare()


def run_as(uid, view, script):
    switch = isolation.switch_to(uid, view)
    done = subprocess.run(script, shell=True, preexec_fn=switch, cwd="/", stdout=subprocess.PIPE)
    return done.stdout.decode().split()


def test_from_the_command_to_a_students_server_and_back():
    with folder_for_hub() as folder:
        course = make_course(folder / "course")
        course.root.chmod(0o755)  # as a clone is
        change_opening(course, RIDGE, is_open=True)
        with own_hub(course.root, folder, "--students", "Ann@uni.edu") as hub:
            passwords = dict(re.findall(r"^  (\S+) +\w+ +(\S+)$", hub.printed, re.MULTILINE))
            assert passwords.keys() == {"Ann@uni.edu", "instructor"}
            assert hub.log_in("ann@uni.edu", passwords["instructor"])[1].status_code == 403
            ann, page = hub.log_in("ann@uni.edu", passwords["Ann@uni.edu"])
            assert "Your lessons" in page.text
            page = ann.get(f"{hub.service}open/{RIDGE}")
            assert page.ok and page.url.endswith(
                f"/user/Ann@uni.edu/lab/tree/{RIDGE}/{RIDGE}.ipynb"
            )

            family = psutil.Process(hub.process.pid).children(recursive=True)
            (server,) = (each for each in family if "jupyterhub.singleuser" in each.cmdline())
            uid, home = server.uids().real, Path(server.environ()["HOME"])
            assert uid >= 40000 and (home / RIDGE / f"{RIDGE}.ipynb").stat().st_uid == uid
            home.chmod(0o777)  # as Ann could
            paths = [home, course.root, course.root / "gradebook.db", PACKAGE / "demo"]
            paths += [BUNDLED / name for name in ("solutions", "lessons/ridge.py", "tests", ".git")]
            seen = [Path(f"/proc/{server.pid}/root{path}") for path in paths]
            by_hub = Path(f"/proc/{hub.process.pid}/root{course.root}")
            assert isolation.find_open_paths(isolation.switch_to(uid), [*seen, by_hub]) == seen[:1]
            assert isolation.find_open_paths(isolation.switch_to(uid + 1), [home, *seen]) == []
            listening = [c for p in family for c in p.net_connections() if c.status == "LISTEN"]
            assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

            # A second start only adds people.
            with pytest.raises(UserError, match="running already"):
                in_process("hub", cwd=course.root)
            added = in_process("hub", "--students", "bob", cwd=course.root).output
            bob, _ = hub.log_in("bob", re.search(r"student +(\S+)", added)[1])
            next(folder.glob("h/hidden/*")).unlink()  # so his view would show the course
            assert bob.get(f"{hub.service}open/{RIDGE}").status_code == 502
            assert re.search(f"chmod o-rwx .*{course.root}", hub.printed)

            assert hub.stop() == [] and hub.process.returncode == 0
            assert "Traceback" not in hub.printed


def test_a_view_shows_only_python_of_a_closed_folder_and_a_course():
    with folder_for_hub() as folder:
        names = ["closed/secret", "closed/3.12.1/bin/python", "course/source/answer"]
        for name in (*names, "course/env/lib/numpy", "course/env/lib/kit/answer"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(name)
        (folder / "closed").chmod(0o700)
        (folder / "closed/3.12").symlink_to("3.12.1")  # as uv does
        (env := folder / "course/env").chmod(0o777)
        (env / "python").symlink_to(folder / "closed/3.12/bin/python")
        view = View([folder / "course", env / "lib/kit"], [env, env / "python"])
        before = {path: path.lstat().st_mode for path in folder.rglob("*")}
        script = f"touch {env}/new; cat {env}/python; echo; find {folder} -type f"
        assert sorted(run_as(59001, view, script)) == [
            f"{folder}/closed/3.12.1/bin/python",
            f"{env}/lib/numpy",
            "closed/3.12.1/bin/python",
        ]
        assert list(view.list_withheld([folder / "course"])) == [folder / "course/source"]
        assert {path: path.lstat().st_mode for path in folder.rglob("*")} == before


def test_a_server_has_hand_in_but_no_other_hubs_course(root):
    with folder_for_hub() as folder:
        other = starter_course(folder / "other")
        (other / "jupyterhub_config.py").write_text((root / "jupyterhub_config.py").read_text())
        for each in (root, other):
            each.chmod(0o755)
            prepare(each)
        view = accounts.StudentSpawner(homes=f"{root.parent}/h", has_views=True).build_view()
        code = "from autograder.student import hand_in; print(hand_in.__name__)"
        script = f"ls {root} {other}; {sys.executable} -c '{code}'"
        assert run_as(59001, view, script) == ["hand_in"]

        (student := root.parent / "h/59001").mkdir()
        (student / "owner").write_text("another-course ann\n")
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=59001):
            with pytest.raises(isolation.OpenPathsError, match="Another course's students"):
                prepare(root)
            root.chmod(0o750)
            prepare(root)


@needs_root
@pytest.mark.parametrize("has_views", [False, True])
def test_what_is_open_is_refused_and_the_advice_mends_it(root, public, monkeypatch, has_views):
    if has_views and not accounts.can_make_views():
        pytest.skip("This machine allows no mounts")
    monkeypatch.setattr(standalone, "can_make_views", lambda: has_views)
    (public / "marks.db").touch()
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.CourseDirectory.db_url = 'sqlite:///{public}/marks.db'\n")
    (root / "source").rename(public / "source")
    (root / "source").symlink_to(public / "source")
    root.chmod(0o751)
    with pytest.raises(isolation.OpenPathsError) as refusal:
        prepare(root)
    exposed = f"{public}/marks.db" if has_views else f"{root} {public}/marks.db {public}/source"
    assert refusal.value.remedy == f"chmod o-rwx {exposed}"
    with pytest.raises(SystemExit, match="chmod o-rwx"):
        connect_jupyterhub(Config(), course=root)
    subprocess.run(refusal.value.remedy, shell=True, check=True)
    prepare(root)


def test_the_kits_own_answers_are_private_if_the_course_uses_them(root, new_course):
    assert private_paths._list_private_paths(root) == [root]
    assert BUNDLED / "solutions" in private_paths._list_private_paths(new_course.root)


@needs_root
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("c.Spawner.cmd = ['{closed}/python']", "cannot run .*Without it"),
        ("c.Spawner.cmd = ['{root}/.venv/bin/python']", "outside the course"),
        ("c.StudentSpawner.homes = '{closed}/h'", "cannot reach their homes"),
        ("c.StudentSpawner.homes = '/tmp'", "only root may"),
        ("c.JupyterHub.spawner_class = 'simple'", "the hub's own account"),
        ("c.JupyterHub.spawner_class = 'simpel'", "simpel"),
        ("1 / 0", "does not run. ZeroDivisionError"),
    ],
)
def test_a_machine_that_is_unfit_is_refused(root, public, monkeypatch, setting, message):
    monkeypatch.setattr(standalone, "can_make_views", lambda: False)
    (closed := public / "closed").mkdir(0o700)
    (closed / "python").symlink_to("/bin/true")
    with (root / "jupyterhub_config.py").open("a") as config:
        config.write(setting.format(root=root, closed=closed))
    with pytest.raises(UserError, match=message):
        prepare(root)


@needs_root
def test_a_port_in_use_is_named(root):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="in use"):
        prepare(root, taken.getsockname()[1])


def test_without_root_or_the_extra_it_says_what_to_do(root, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(UserError, match="sudo"):
        in_process("hub", cwd=root)
    assert not (root / standalone.FOLDER).exists()
    monkeypatch.setattr(hosting, "_EXTRA", ["not_installed"])
    with pytest.raises(UserError, match=r"pip install '.\[hub\]'"):
        in_process("hub", cwd=root)


class Spawner:
    """What the test of isolation asks of an existing hub's spawner, for its user ann."""

    def __init__(self, home, uids, admin=False):
        others = [
            SimpleNamespace(name="bob", admin=False),
            SimpleNamespace(name="new", admin=False),
        ]
        database = SimpleNamespace(query=lambda _: SimpleNamespace(filter=lambda _: others))
        self.user = SimpleNamespace(name="ann", admin=admin, groups=[], db=database)
        self.user_env = lambda _: {"HOME": str(home)}
        self.make_preexec_fn = lambda name: isolation.switch_to(uids[name])


@needs_root
@pytest.mark.parametrize(
    ("ann", "bob", "mode", "message"),
    [
        (59001, 59002, 0o700, None),
        (59001, -(2**40), 0o700, None),  # nothing can run as bob
        (0, 59002, 0o700, "could read the course"),
        (59001, 59002, 0o755, "could read your files"),
        (59001, 59001, 0o700, "could read your files"),
    ],
)
def test_an_existing_hubs_accounts_are_tested_at_each_spawn(root, public, ann, bob, mode, message):
    (home := public / "ann").mkdir(mode)
    os.chown(home, ann, ann)
    uids = {"ann": ann, "bob": bob}
    asyncio.run(isolation.require_isolation(Spawner(home, uids, admin=True), root, [root]))
    with pytest.raises(SpawnException) if message else contextlib.nullcontext() as refusal:
        asyncio.run(isolation.require_isolation(Spawner(home, uids), root, [root]))
    assert not message or message in refusal.value.message


def test_a_hubs_own_settings_are_kept(root, public, monkeypatch):
    (node := public / "configurable-http-proxy").touch(0o755)
    monkeypatch.setenv("PATH", f"{BIN}:{public}")
    c = Config()
    c.JupyterHub.bind_url = "http://:9000/stats/"
    c.JupyterHub.services.append({"name": "cull"})
    c.JupyterHub.load_roles = [{"name": "user", "scopes": ["self"]}]
    c.LocalProcessSpawner.environment.update({"A": "1"})
    c.Spawner.server_token_scopes = ["inherit"]
    connect_jupyterhub(c, course=str(root))
    assert [each["name"] for each in c.JupyterHub.services] == ["cull", "autograder"]
    assert c.JupyterHub.load_roles[0]["scopes"] == ["self", ACCESS_SCOPE]
    assert c.ConfigurableHTTPProxy.command == [str(node)]
    address = "http://127.0.0.1:9000/stats/services/autograder/"
    assert c.LocalProcessSpawner.environment == {"A": "1", URL_VARIABLE: address}
    for is_admin, scopes in [(False, ["inherit", ACCESS_SCOPE]), (True, ["inherit"])]:
        assert asyncio.run(c.Spawner.server_token_scopes(Spawner("", {}, is_admin))) == scopes
    with pytest.raises(SystemExit, match="serves one course"):
        connect_jupyterhub(c, course=root)
    with pytest.raises(SystemExit, match="not a course"):
        connect_jupyterhub(Config(), course=root.parent)


@pytest.mark.fast
@pytest.mark.parametrize("section", ["lti", "LTI"])
def test_a_mistyped_lti_section_is_named(tmp_path, section):
    (tmp_path / "nbgrader_config.py").touch()
    c = Config()
    c[section].issuer = "https://lms.example"
    with pytest.raises(UserError, match="Write c.Lti.issuer"):
        connecting.connect(c, tmp_path)


@pytest.mark.fast
def test_passwords(tmp_path):
    path = tmp_path / "passwords.csv"
    login = PasswordLogin(path=str(path))

    def log_in(name, password):
        return asyncio.run(login.authenticate(None, {"username": name, "password": password}))

    ann, bob = add_logins(path, [("Ann", "student"), ("bob", "staff")])
    assert ann.password != bob.password and path.stat().st_mode & 0o077 == 0
    for wanted in ([("cy", "student"), ("a/b", "student")], [("cy", "student"), ("CY", "staff")]):
        with pytest.raises(UserError):
            add_logins(path, wanted)
    add_logins(path, [("ann", "marker")])
    assert read_logins(path).keys() == {"ann", "bob"}
    assert log_in("ANN", ann.password)["groups"] == ["autograder-markers"]

    path.write_text(path.read_text().replace(bob.password, ""))
    assert not any(log_in(*each) for each in [("bob", ""), ("ann", "é"), ("name", "password")])
    assert asyncio.run(login.refresh_user(SimpleNamespace(name="bob", groups=["x"]))) is False


@pytest.mark.fast
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_passwords_saved_by_a_spreadsheet_are_all_kept(tmp_path, separator, encoding):
    path = tmp_path / "passwords.csv"
    text = "Name,Role,Password,\r\n,,,\r\nann,Student,a  b,\r\nbob,studnet,secret,\r\n"
    path.write_bytes(text.replace(",", separator).encode(encoding))
    assert read_logins(path).keys() == {"ann"}
    for _ in range(2):
        (cy,) = add_logins(path, [("cy", "staff")])
        assert path.read_text().splitlines() == [
            "name,role,password",
            "ann,student,a  b",
            f"cy,staff,{cy.password}",
            "bob,studnet,secret,",
        ]
