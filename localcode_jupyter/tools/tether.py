"""Starting a shell command in a process group of its own, which still ends if the kernel dies."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import Any

# The command tells its group to a guard, through a pipe that then closes only with the kernel.
_TELL_AND_RUN = 'echo $$ >&0; exec "$0" -c "$1" </dev/null'
_GUARD = 'read -r group && { read -r _; kill -s KILL -- "-$group"; }'


@contextmanager
def tethered(command: str, folder: Path, environment: dict[str, str]) -> Iterator[Popen[bytes]]:
    """What the command leaves in the background is on its own once the block has ended."""
    options: dict[str, Any] = {
        "cwd": folder,
        "env": environment,
        "bufsize": 0,
        "stdout": PIPE,
        "stderr": STDOUT,
    }
    if sys.platform == "win32":
        yield Popen(command, shell=True, stdin=DEVNULL, **options)
        return
    with Popen(
        _GUARD, shell=True, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
    ) as guard:
        try:
            arguments = ["/bin/sh", "-c", _TELL_AND_RUN, shutil.which("bash") or "/bin/sh", command]
            yield Popen(arguments, stdin=guard.stdin, start_new_session=True, **options)
        finally:
            guard.kill()
