"""Where a project, its workspace and its state are."""

import hashlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from localcode_jupyter.errors import SettingError
from localcode_jupyter.home import home_folder
lazy from localcode_jupyter.settings import Settings

STATE_NAME = ".localc"

# What is used with no further check, and must so be of its kind. Any other link is judged where it is used.
_OWN_ENTRIES = {
    ".": stat.S_ISDIR,
    ".gitignore": stat.S_ISREG,
    "id": stat.S_ISREG,
    "lock": stat.S_ISREG,
    "tool_responses": stat.S_ISDIR,
}


@dataclass(frozen=True)
class Project:
    """Every path has its links resolved."""

    folder: Path
    workspace: Path | None
    state: Path

    @cached_property
    def private(self) -> Path:
        """This project's folder in home, which no clone or copy can bring along."""
        return _private_folder(self.folder)

    @property
    def lock(self) -> Path:
        """Where kernels take turns with the state's files."""
        return self.state / "lock"

    def label(self, path: Path) -> str:
        """The shortest way to name `path` from the project's folder."""
        return path.relative_to(self.folder).as_posix() if path.is_relative_to(self.folder) else str(path)


def locate_project(folder: Path, settings: Settings | None = None) -> Project:
    """The project of a notebook in `folder`. Writes nothing."""
    if chosen := os.environ.get("LOCALCODE_PROJECT"):
        folder = real_path(chosen, folder)
        if not os.access(folder, os.X_OK) or not folder.is_dir():
            raise SettingError(f"LOCALCODE_PROJECT is {chosen!r}, which is no folder. Set it to one.")
    return project_at(folder, settings)


def project_at(folder: Path, settings: Settings | None = None) -> Project:
    folder = real_path(folder)
    state = folder / STATE_NAME if _can_keep_state(folder) else _private_folder(folder)
    return Project(folder, _workspace(folder, settings.workspace if settings else ""), state)


def real_path(path: Path | str, start: Path = Path()) -> Path:
    """`path` with `~` and links resolved. Unlike pathlib, it raises for no unknown user or loop of links."""
    return Path(os.path.realpath(start / os.path.expanduser(path)))  # noqa: PTH111


def folders_up(folder: Path, top: Path | None = None) -> list[Path]:
    """`folder` and each one above it, as far as `top`."""
    return [each for each in (folder, *folder.parents) if top is None or each.is_relative_to(top)]


def repositories(folder: Path) -> list[Path]:
    """The top of each git repository that holds `folder`, nearest first."""
    return [each for each in folders_up(folder) if os.path.lexists(each / ".git")]


def _workspace(folder: Path, setting: str) -> Path | None:
    if setting and folder.is_relative_to(chosen := real_path(setting, folder)):
        return chosen
    if _holds_user_folder(folder):
        return None
    marked = [each for each in folders_up(folder) if _is_marked(each) and not _holds_user_folder(each)]
    return marked[-1] if marked else folder


def _holds_user_folder(folder: Path) -> bool:
    return real_path("~").is_relative_to(folder)


def _is_marked(folder: Path) -> bool:
    if not any(os.path.lexists(folder / name) for name in (".git", ".agents")):
        return False
    return not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid()


def _can_keep_state(folder: Path) -> bool:
    state = folder / STATE_NAME
    if _holds_user_folder(folder) or home_folder().is_relative_to(state):
        return False
    if not os.path.lexists(state):
        return os.access(folder, os.W_OK)
    return os.access(state, os.R_OK | os.W_OK | os.X_OK) and all(
        _is_missing_or(is_of_kind, state / name) for name, is_of_kind in _OWN_ENTRIES.items()
    )


def _is_missing_or(is_of_kind: Callable[[int], bool], path: Path) -> bool:
    try:
        return is_of_kind(path.lstat().st_mode)
    except FileNotFoundError:
        return True


def _private_folder(folder: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    name = "".join(letter for letter in folder.name if letter.isalnum())[:40]
    return home_folder() / "projects" / f"{name or 'project'}-{digest}"
