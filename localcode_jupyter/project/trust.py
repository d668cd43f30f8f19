"""What this user has accepted. The record is in home, so a copied project brings none of it.

Each record is an empty file named by a digest, which needs no lock however many kernels write.
"""

import hashlib
import os
import re
import secrets
import subprocess
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import read_text, write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.project.locate import STATE_NAME, Project, real_path, repositories

CODE_BEARING = ("python", "node", ".ssh", ".curlrc", ".netrc", "context_cache.sqlite3", "metadata.sqlite3")


def is_recorded(project: Project, kind: str, value: str) -> bool:
    return os.path.lexists(_record_file(project.folder, kind, value))


def record(project: Project, kind: str, value: str) -> None:
    _write(_record_file(project.folder, kind, value))


def content_accepted(path: Path, content: str) -> bool:
    return os.path.lexists(_record_file(real_path(path), "content", content))


def accept_content(path: Path, content: str) -> None:
    _write(_record_file(real_path(path), "content", content))


def is_trusted(project: Project) -> bool:
    return project.state == project.private or is_recorded(project, "state", _state_id(project))


def trust(project: Project) -> None:
    """Accept the state folder that is there now. Its id tells it from a later clone at the same path."""
    state_id = secrets.token_hex(16)
    record(project, "state", state_id)  # First, so that no kernel ever sees an id that is not on record.
    try:
        write_atomically(project.state / "id", state_id)
    except OSError as error:
        raise StoreError(f"Could not write in {project.state}: {error.strerror}.") from error


def needs_trust(project: Project) -> list[str]:
    """The things that can run code in a state folder that this user has not accepted."""
    found = [name for name in CODE_BEARING if os.path.lexists(project.state / name)]
    return [] if is_trusted(project) else found


def usable(project: Project, name: str) -> bool:
    """Whether `name` in the state folder may be used: accepted, not a link, and not tracked by git."""
    if project.state == project.private:
        return True
    return (
        is_trusted(project)
        and not (project.state / name).is_symlink()
        and not any(_tracks(top, project, name) for top in repositories(project.folder))
    )


def usable_path(project: Project, name: str) -> Path:
    """Where to keep `name`: in the state folder if it may be used there, else in home."""
    return (project.state if usable(project, name) else project.private) / name


def _state_id(project: Project) -> str:
    try:
        return read_text(project.state / "id")
    except (OSError, UnicodeError):
        return ""


def _record_file(subject: Path, kind: str, value: str) -> Path:
    digest = hashlib.sha256(ascii((str(subject), kind, value)).encode()).hexdigest()
    return home_folder() / "accepted" / digest[:2] / digest[2:]


def _write(record_file: Path) -> None:
    try:
        ensure_home()
        record_file.parent.mkdir(parents=True, exist_ok=True)
        record_file.touch()
    except OSError as error:
        raise StoreError(f"Could not write in {home_folder()}: {error.strerror}.") from error


def _tracks(top: Path, project: Project, name: str) -> bool:
    if not _may_track(top / ".git", name):
        return False
    # Letter case is ignored because macOS and Windows ignore it. A repository's fsmonitor is a command.
    state = project.state.relative_to(top).as_posix()
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", f":(icase,literal){state}"]
    try:
        listed = subprocess.run(command, cwd=top, capture_output=True, check=True, timeout=10).stdout
    except (OSError, subprocess.SubprocessError):
        return True
    return bool(re.search(_entry_pattern(name), listed, re.IGNORECASE))


def _may_track(git: Path, name: str) -> bool:
    """A plain index spells out every path, so git need only be started where that leaves a doubt."""
    try:
        index = (git / "index").read_bytes()
    except FileNotFoundError:
        return False
    except OSError:
        return True
    is_plain = index[4:8] in {b"\0\0\0\2", b"\0\0\0\3"} and not any(git.glob("sharedindex.*"))
    return not is_plain or bool(re.search(_entry_pattern(name), index.lower()))


def _entry_pattern(name: str) -> bytes:
    """Matches the name with what is under it or beside it (SQLite's `-wal`), or the state as a submodule."""
    return rf"{re.escape(STATE_NAME)}(\0|/{re.escape(name)})".encode()
