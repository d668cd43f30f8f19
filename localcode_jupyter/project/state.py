"""Making a project's state folder, and taking turns in it."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.trust import is_trusted, needs_trust, trust

LOCK_WAIT_SECONDS = 10

_GITIGNORE = "*\n!first_time_prompts.txt\n!project_demo.mp4\n"
_PATH_NOTE = "project-path"


def create_state(project: Project) -> None:
    """Make what is missing. A folder that holds nothing able to run code is trusted from here on."""
    try:
        ensure_home()
        for folder in (project.private, project.state):
            folder.parent.mkdir(exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(PermissionError):  # Some mounts have no modes.
            project.state.chmod(0o700)  # A clone's folder is open to all.
        if not (project.state / ".gitignore").exists():
            write_atomically(project.state / ".gitignore", _GITIGNORE)
        if not (project.private / _PATH_NOTE).exists():
            write_atomically(project.private / _PATH_NOTE, os.fsencode(project.folder))
    except OSError as error:
        raise StoreError(
            f"Could not set up {error.filename or project.state}: {error.strerror}. "
            f"Make sure that you can write in both {project.state} and {home_folder()} (LOCALCODE_HOME)."
        ) from error
    if not is_trusted(project) and not needs_trust(project):
        trust(project)


def known_projects() -> list[Path]:
    """The projects that this user has worked in and that are still there."""
    notes = home_folder().glob(f"projects/*/{_PATH_NOTE}")
    folders = (Path(os.fsdecode(note.read_bytes())) for note in notes)
    return sorted(folder for folder in folders if os.access(folder, os.X_OK))


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """Keep other kernels out of the state's files. It gives up rather than hang on a stuck mount."""
    from filelock import FileLock, SoftFileLock, Timeout

    lock = project.state / "lock"
    with ExitStack() as held:
        try:
            try:
                held.enter_context(FileLock(lock, timeout=LOCK_WAIT_SECONDS))
            except OSError as error:
                if error.errno not in {errno.ENOLCK, errno.ENOTSUP}:
                    raise
                # NFS with no lock service can still create a file exclusively.
                held.enter_context(SoftFileLock(lock.with_suffix(".held"), timeout=LOCK_WAIT_SECONDS))
        except Timeout as error:
            raise StoreError(
                f"Another kernel is holding {error.lock_file}. Try again, or delete it if none is running."
            ) from error
        yield
