"""Projects on disk, and a bench on which to run one tool."""

import subprocess
import threading
import unicodedata
from types import SimpleNamespace

from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.skills import load_skills
from localcode_jupyter.project.state import create_state
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.base import Workbench

WAYS_TO_SAVE = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "trailing spaces": lambda text: text.replace("\n", " \t\xa0\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "blank lines": lambda text: f"\n\n{text}\n\n",
    "no last line end": lambda text: text.rstrip("\n"),
    "all at once": lambda text: "\ufeff" + f"\n{text}\n".replace("\n", "  \r\n"),
}


def put(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def put_skill(root, name, description="Does a thing.", body="Do it."):
    folder = root / ".agents" / "skills" / name
    put(folder / "SKILL.md", f"---\ndescription: {description}\n---\n\n{body}\n")
    return folder


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def opened(folder, **settings):
    project = locate_project(folder, Settings(**settings))
    create_state(project)
    return project


def never_asked(question):
    raise AssertionError(f"Nothing should be asked, but was: {question}")


def no(question):
    return False


def bench_in(folder, *, room=2000, secrets=(), emit=None, require=never_asked, **settings):
    project = opened(folder, **settings)
    return Workbench(
        project=project,
        settings=Settings(**settings),
        namespace=SimpleNamespace(secrets=lambda: list(secrets)),
        notebook=None,
        user=None,
        skills=load_skills(project, no),
        result_room=room,
        stop=threading.Event(),
        emit=emit or (lambda output: None),
        require=require,
    )


def run(tool, bench):
    return tool.plan(bench).run()
