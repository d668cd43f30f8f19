"""Making a project's state folder."""

import os
from contextlib import suppress
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.trust import is_trusted, needs_trust, trust

_GITIGNORE = "*\n!first_time_prompts.txt\n!project_demo.mp4\n"
_PATH_NOTE = "project-path"


def create_state(project: Project) -> None:
    """Make what is missing. A folder that holds nothing able to run code is trusted from here on."""
    try:
        ensure_home()
        for folder in (project.private, project.state):
            folder.parent.mkdir(exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(OSError):  # Some mounts have no modes.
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
