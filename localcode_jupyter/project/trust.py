"""What this user has accepted. The record is in home, so a copied project brings none of it.

Each record is an empty file named by a digest, which needs no lock however many kernels write.
"""

import hashlib
import os
import secrets
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.project.locate import Project, real_path
from localcode_jupyter.project.tracking import is_tracked

_ID_BYTES = 16
_LOGINS = (".ssh", ".curlrc", ".netrc")
CODE_BEARING = ("python", "node", *_LOGINS, "context_cache.sqlite3", "metadata.sqlite3")


def is_recorded(project: Project, kind: str, value: str) -> bool:
    return os.path.lexists(_record_file(project.folder, kind, value))


def record(project: Project, kind: str, value: str) -> None:
    _write(_record_file(project.folder, kind, value))


def content_accepted(path: Path, content: str) -> bool:
    return os.path.lexists(_record_file(real_path(path), "content", content))


def accept_content(path: Path, content: str) -> None:
    _write(_record_file(real_path(path), "content", content))


def is_trusted(project: Project) -> bool:
    if project.state == project.private:
        return True
    try:
        with (project.state / "id").open(encoding="ascii") as file:
            state_id = file.read(2 * _ID_BYTES)
        return any(map(os.path.lexists, _state_records(project, state_id)))
    except OSError, UnicodeError:
        return False


def trust(project: Project) -> None:
    """Accept the state folder that is there now. Its id tells it from a later clone at the same path."""
    state_id = secrets.token_hex(_ID_BYTES)
    try:
        for record_file in _state_records(project, state_id):  # First: no kernel may see an unknown id.
            _write(record_file)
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
    # A link is how users lend a project their own logins. We write the rest, and never through one.
    is_linked = name not in _LOGINS and (project.state / name).is_symlink()
    return is_trusted(project) and not is_linked and not is_tracked(project, name)


def usable_path(project: Project, name: str) -> Path:
    """Where to keep `name`: in the state folder if it may be used there, else in home."""
    return (project.state if usable(project, name) else project.private) / name


def _state_records(project: Project, state_id: str) -> list[Path]:
    """One outlasts a move of the project, and the other a new mount. A copy matches neither."""
    places = (project.state, project.state.stat().st_ino)
    return [_record_file(place, "state", state_id) for place in places]


def _record_file(subject: Path | int, kind: str, value: str) -> Path:
    digest = hashlib.sha256(ascii((str(subject), kind, value)).encode()).hexdigest()
    return home_folder() / "accepted" / digest[:2] / digest[2:]


def _write(record_file: Path) -> None:
    try:
        ensure_home()
        record_file.parent.mkdir(parents=True, exist_ok=True)
        record_file.touch()
    except OSError as error:
        raise StoreError(
            f"Could not write in {home_folder()}: {error.strerror}. Set LOCALCODE_HOME to another folder."
        ) from error
