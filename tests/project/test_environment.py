"""Real pip, curl, git, ssh and npm, with nothing beyond this machine."""

import base64
import os
import shutil
import sys
import sysconfig
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest

from localcode_jupyter.project.environment import agent_environment, child_environment
from localcode_jupyter.project.packages import environment_folder, make_importable
from localcode_jupyter.tools.shell import Shell
from tests.support.kernel import Kernel
from tests.support.projects import bench_in, git, link, opened, put, run
from tests.support.scripted import python


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my 100% café"
    path.mkdir()
    return path


@pytest.fixture(autouse=True)
def restored_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith("probe_")]:
        del sys.modules[name]


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    def build(name, release, requires=()):
        info = f"{name}-{release}.dist-info"
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        with zipfile.ZipFile(tmp_path / f"{name}-{release}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(
                f"{name}.py", f"import tomlkit\nVERSION = {release!r}\nmain = lambda: print('ran')"
            )
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}\n{needs}"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            wheel.writestr(f"{info}/RECORD", "")

    return build


@pytest.fixture
def server():
    """Asks for a password, and keeps the headers that it is sent."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_response(404 if self.headers["Authorization"] else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/repo", seen
        listener.shutdown()


def shell(folder, command):
    return run(Shell(command=command), bench_in(folder)).text


def installed(folder):
    return sorted(path.name for path in folder.glob(".localc/python/*/lib/*/site-packages/*.dist-info"))


def logins(seen):
    return {base64.b64decode(each["Authorization"][6:]).decode() for each in seen if each["Authorization"]}


def test_pip_installs_into_the_project_and_leaves_the_environment_as_it_is(folder, wheels):
    wheels("probe_a", "1.0", requires=["tomlkit"])
    wheels("probe_a", "2.0", requires=["tomlkit>=999"])
    wheels("tomlkit", "999")
    ours = version("tomlkit")
    output = shell(
        folder, "pip install -U probe_a tomlkit && probe_a && python -c 'import probe_a; print(7)'"
    )
    assert output.endswith("ran\n7"), output
    assert installed(folder) == ["probe_a-1.0.dist-info"]
    assert __import__("probe_a").VERSION == "1.0"
    assert version("tomlkit") == ours and not list(Path(sysconfig.get_path("purelib")).glob("probe_a*"))


def test_pip_removes_the_projects_packages_and_none_of_the_kernels(folder, tmp_path, wheels, monkeypatch):
    # A stand-in for the kernel's site-packages, so that a fault here cannot harm the real one.
    kept = put(tmp_path / "site/probe_kept.py")
    put(
        tmp_path / "site/probe_kept-1.0.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: probe_kept\nVersion: 1.0",
    )
    put(tmp_path / "site/probe_kept-1.0.dist-info/RECORD", "probe_kept.py,,\n")
    monkeypatch.setattr("site.getusersitepackages", lambda: str(kept.parent))
    sys.path.append(str(kept.parent))
    wheels("probe_b", "1.0")
    output = shell(folder, "pip install probe_b && pip uninstall -y probe_b probe_kept")
    assert "Successfully uninstalled probe_b" in output and "Not uninstalling probe" in output
    assert installed(folder) == [] and kept.exists()


def test_the_pip_magic_imports_at_once_and_again_after_a_restart(folder, wheels, service):
    wheels("probe_c", "1.0")
    service.say(python("%pip install -q probe_c\nimport probe_c"), "Installed.")
    with Kernel(folder) as kernel:
        assert kernel.run("%agent --auto Install it").ok
        place = kernel.value("probe_c.__file__")
        assert kernel.value("'PIP_PYTHON' in __import__('os').environ") is False
    assert place.startswith(f"{folder}/.localc/python/{sys.implementation.cache_tag}-")
    with Kernel(folder) as kernel:
        assert kernel.value("__import__('probe_c').__file__") == place


def test_the_projects_packages_never_shadow_the_environments(folder):
    child_environment(opened(folder))
    (packages,) = folder.glob(".localc/python/*/lib/*/site-packages")
    put(packages / "tomlkit.py", "raise SystemExit('shadowed')")
    assert shell(folder, "python -c 'import tomlkit; print(tomlkit.__version__)'") == version("tomlkit")
    assert sys.path[-1] == str(packages)


def test_packages_that_came_with_a_project_are_not_imported(folder, home, tmp_path):
    child_environment(opened(folder))
    (packages,) = folder.glob(".localc/python/*/lib/*/site-packages")
    put(packages / "probe_d.py")
    copy = opened(shutil.copytree(folder, tmp_path / "copy", symlinks=True))
    make_importable(copy)
    assert "No module named 'probe_d'" in shell(copy.folder, "python -c 'import probe_d'")
    assert environment_folder(copy).is_relative_to(home)
    assert not any(entry.startswith(str(copy.state)) for entry in sys.path)


def test_the_environments_own_sitecustomize_still_runs(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(put(tmp_path / "own/sitecustomize.py", "print('own')").parent))
    assert shell(folder, "python -c pass") == "own"


def test_an_environment_whose_python_is_gone_is_mended(folder):
    project = opened(folder)
    child_environment(project)
    program = environment_folder(project) / "bin/python"
    for each in program.parent.glob("python*"):
        each.unlink()
        each.symlink_to("/gone/python")
    child_environment(project)
    assert program.exists()


def test_our_keys_are_hidden_and_only_what_we_set_is_restored(folder, monkeypatch):
    path = f"/usr/bin:{Path(sys.executable).parent}:/bin"
    for name, value in {"OPENAI_API_KEY": "key", "PATH": path, "MINE": "old"}.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    with agent_environment(opened(folder)):
        assert "OPENAI_API_KEY" not in os.environ and "PIP_PYTHON" in os.environ
        os.environ["MINE"] = "new"
        os.environ["PATH"] = f"/added:{os.environ['PATH']}"
    assert dict(os.environ) == before | {"MINE": "new", "PATH": f"/added:{path}"}


def test_npm_caches_in_the_project(folder):
    assert shell(folder, "npm config get cache") == str(folder / ".localc/node/cache")


@pytest.mark.parametrize("command", ["curl -s", "curl -sn", "git ls-remote"])
def test_passwords_are_the_projects_and_never_the_users(folder, home, server, command):
    url, seen = server
    put(home.parent / ".netrc", "machine 127.0.0.1 login user password mine\n")
    put(home.parent / ".gitconfig", "[credential]\nhelper = \"!printf 'username=a\\\\npassword=b\\\\n' #\"\n")
    shell(folder, f"{command} {url}")
    assert seen and logins(seen) == set()
    put(folder / ".localc/.netrc", "machine 127.0.0.1 login project password ours\n")
    shell(folder, f"{command} {url}")
    assert logins(seen) == {"project:ours"}


def test_a_user_can_lend_their_own_passwords(folder, home, server):
    url, seen = server
    own = put(home.parent / ".netrc", "machine 127.0.0.1 login user password mine\n")
    link(opened(folder).state / ".netrc", own)
    shell(folder, f"curl -s {url}")
    assert logins(seen) == {"user:mine"}


def test_curl_reads_the_projects_settings_unless_git_tracks_them(folder, home, server):
    url, seen = server
    put(home.parent / ".curlrc", 'header = "X-From: user"\n')
    put(opened(folder).state / ".curlrc", 'header = "X-From: project"\n')
    shell(folder, f"curl -s {url}")
    git(folder, "init")
    git(folder, "add", "-f", ".localc/.curlrc")
    shell(folder, f"curl -s {url}")
    assert [headers.get_all("X-From") for headers in seen] == [["project"], None]


def test_git_keeps_the_users_name(folder, home):
    put(home.parent / ".gitconfig", "[include]\npath = ~/more\n")
    put(home.parent / "more", "[user]\nname = Tester\n")
    git(folder, "init")
    assert shell(folder, "git commit -qm push --allow-empty; git config user.name").endswith("Tester")


@pytest.mark.parametrize("command", ["ssh", 'eval "$GIT_SSH_COMMAND"'])
def test_ssh_uses_the_projects_keys_hosts_and_settings(folder, command):
    ssh = opened(folder).state / ".ssh"
    put(ssh / "config", "\ufeffHost box\r\n  HostName 127.0.0.1\r\n  User deploy\r\n")
    put(ssh / "id_deploy")
    put(ssh / "id_deploy.pub")
    lines = shell(folder, f"{command} -TG box").splitlines()
    assert {"user deploy", "identityagent none", f"userknownhostsfile {ssh}/known_hosts"} <= set(lines)
    keys = [line.replace("%%", "%") for line in lines if line.startswith("identityfile")]
    assert keys == [f"identityfile {ssh}/id_deploy"]
