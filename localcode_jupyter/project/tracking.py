"""Whether git tracks a file of the state folder, in which case any pull could change it."""

import os
import re
import subprocess
from functools import lru_cache
from pathlib import Path

from localcode_jupyter.files import read_text
from localcode_jupyter.project.locate import STATE_NAME, Project, repositories

_PLAIN_INDEX_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")


def is_tracked(project: Project, name: str) -> bool:
    """Yes also where git cannot say."""
    # The name, what is under it or beside it (SQLite's `-wal`), or the whole state as a submodule.
    entry = re.compile(rf"{re.escape(STATE_NAME)}(\0|/{re.escape(name)})".encode())
    try:
        return any(entry.search(_tracked(top, project.state)) for top in repositories(project.folder))
    except OSError, UnicodeError, subprocess.SubprocessError:
        return True


def _tracked(top: Path, state: Path) -> bytes:
    git = top / ".git"
    if git.is_file():  # A worktree or a submodule.
        git = top / read_text(git).removeprefix("gitdir:").strip()
    try:
        status = (git / "index").stat()
    except FileNotFoundError:
        return b""
    return _list_files(top, state, git / "index", (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _list_files(top: Path, state: Path, index: Path, version: object) -> bytes:
    """In lower case, since macOS and Windows ignore case."""
    content = index.read_bytes()
    # A plain index spells out every path, so git is started only where that leaves a doubt.
    is_plain = content.startswith(_PLAIN_INDEX_HEADERS) and not any(index.parent.glob("sharedindex.*"))
    if is_plain and not re.search(rb"\.localc(?!/first_time_prompts|/project_demo)", content.lower()):
        return b""
    # A repository's own settings can name a command as its fsmonitor.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--"]
    command.append(f":(icase,literal){state.relative_to(top).as_posix()}")
    # They can name one as a remote too, from which git would fetch what a sparse index lacks.
    offline = os.environ | {"GIT_ALLOW_PROTOCOL": ""}
    listed = subprocess.run(command, cwd=top, env=offline, capture_output=True, check=True, timeout=10)
    return listed.stdout.lower()
