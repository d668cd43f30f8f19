"""How fast a Model Folder reads."""

import contextlib
import mmap
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
lazy import _winapi
lazy import fcntl
lazy import msvcrt

from localcode_jupyter.engine.models.store import disk_errors

GIB = 2**30
BLOCK = 16 * 2**20
MOST_BLOCKS = 16
MOST_SECONDS = 1.0
"""For writing the sample, and again for reading it: a slow drive gets a smaller one."""


@dataclass(frozen=True)
class ReadSpeed:
    gib_per_second: float

    @property
    def warning(self) -> str | None:
        if self.gib_per_second >= 2.5:
            return None
        verdict = "Very slow drive" if self.gib_per_second < 1 else "Slow drive"
        return f"{verdict}: it reads {self}, so a model will take longer to load."

    def __str__(self) -> str:
        return f"{self.gib_per_second:.2f} GiB/s"


def measure_read_speed(folder: Path) -> ReadSpeed:
    """Write a sample into `folder`, which is made if need be, and read it back from the drive itself."""
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".speed-") as scratch:
            sample = Path(scratch, "sample")
            _write_sample(sample)
            return ReadSpeed(_read_rate(sample) / GIB)


def _write_sample(path: Path) -> None:
    block = os.urandom(BLOCK)  # Zeros would flatter a drive that compresses.
    deadline = time.monotonic() + MOST_SECONDS
    with open(path, "wb", buffering=0, opener=_open_uncached if sys.platform == "darwin" else None) as file:
        for _ in range(MOST_BLOCKS):
            file.write(block)
            os.fsync(file.fileno())
            if time.monotonic() > deadline:
                break


def _read_rate(path: Path) -> float:
    # A read past the cache needs a buffer that starts on a page, as a mapping does.
    with open(path, "rb", buffering=0, opener=_open_uncached) as file, mmap.mmap(-1, BLOCK) as buffer:
        buffer.write(bytes(BLOCK))
        total, start = 0, time.perf_counter()
        while count := file.readinto(buffer):
            total += count
            if time.perf_counter() - start > MOST_SECONDS:
                break
        return total / (time.perf_counter() - start)


def _open_uncached(path: str, flags: int) -> int:
    if sys.platform == "win32":
        no_buffering = 0x20000000
        handle = _winapi.CreateFile(
            os.fspath(path), _winapi.GENERIC_READ, 0, _winapi.NULL, _winapi.OPEN_EXISTING, no_buffering, 0
        )
        return msvcrt.open_osfhandle(handle, flags)
    descriptor = os.open(path, flags, 0o600)
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_NOCACHE, 1)
    else:
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        with contextlib.suppress(OSError):  # Not every file system can; dropping the pages then has to do.
            fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
    return descriptor
