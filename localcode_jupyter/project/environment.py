"""The environment variables of everything that the agent starts."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from localcode_jupyter.keys import KEY_VARIABLES
from localcode_jupyter.project import packages
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.logins import login_variables, wrappers_folder
from localcode_jupyter.project.state import create_state
from localcode_jupyter.project.trust import usable_path

_REMOVED = (*KEY_VARIABLES.values(), "LOCALCODE_SERVE_TOKEN", "PIP_TARGET", "PIP_PREFIX", "NPM_CONFIG_CACHE")


def child_environment(project: Project) -> dict[str, str]:
    """The kernel's variables, changed so that installs and logins stay in the project."""
    create_state(project)
    python = packages.create_environment(project)
    programs = [wrappers_folder(project), Path(sys.executable).parent]
    return {
        **{name: value for name, value in os.environ.items() if name not in _REMOVED},
        **packages.pip_variables(python),
        **login_variables(project),
        "npm_config_cache": str(usable_path(project, "node") / "cache"),
        "PATH": _joined(*programs, os.environ.get("PATH", os.defpath), packages.scripts_folder(python)),
        "PYTHONPATH": _joined(packages.STARTUP_FOLDER, os.environ.get("PYTHONPATH", "")),
    }


@contextmanager
def agent_environment(project: Project) -> Iterator[None]:
    """Give the same variables to what the agent's Python starts, such as `%pip`, for as long as it runs."""
    before, during = dict(os.environ), child_environment(project)
    changed = [name for name in {*before, *during} if before.get(name) != during.get(name)]
    try:
        for name in changed:
            _set(name, during.get(name))
        packages.make_importable(project)
        yield
    finally:
        for name in changed:
            _set(name, _restored(name, before.get(name), during.get(name)))
        packages.make_importable(project)


def _restored(name: str, before: str | None, during: str | None) -> str | None:
    """What the code set itself stays. In a list of folders, that is what it added."""
    now = os.environ.get(name)
    if now == during:
        return before
    if now and during and name in {"PATH", "PYTHONPATH"}:
        folders = now.split(os.pathsep)
        ours = Counter(during.split(os.pathsep)) - Counter((before or "").split(os.pathsep))
        for folder in ours.elements():
            if folder in folders:
                folders.remove(folder)
        return _joined(*folders)
    return now


def _set(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _joined(*folders: Path | str) -> str:
    return os.pathsep.join(str(folder) for folder in folders if folder)
