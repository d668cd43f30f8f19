"""Taking turns between processes, also on a file system that has no locks."""

import errno
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
lazy import fcntl

lazy from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from localcode_jupyter.errors import StoreError

WAIT_SECONDS = 10


@cache
def has_locks(folder: Path) -> bool:
    """NFS with no lock service has none, nor have many mounts on clusters. Raises `OSError`."""
    if sys.platform != "win32":
        with tempfile.TemporaryFile(dir=folder) as probe:
            try:
                for lock in (fcntl.flock, fcntl.lockf):  # filelock uses the one, and SQLite the other.
                    lock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    lock(probe, fcntl.LOCK_UN)
            except OSError as error:
                return error.errno not in {errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
    return True


def file_lock(path: Path) -> BaseFileLock:
    """A lock that is free again once its holder has died."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Any file system can create a file exclusively.
    return FileLock(path) if has_locks(path.parent) else SoftFileLock(f"{path}.held")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock at `path`, but give up rather than hang on a stuck mount."""
    try:
        held = file_lock(path).acquire(timeout=WAIT_SECONDS)
    except Timeout as error:
        raise StoreError(
            f"Another kernel is holding {error.lock_file}. Try again, or delete it if none is running."
        ) from error
    with held:
        yield
