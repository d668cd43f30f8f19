"""What this machine has for a model: memory and cores, less what a container or scheduler withholds."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil

from localcode_jupyter.engine.models.child import result_of, run_in_child

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
CPUS = Path("/sys/devices/system/cpu")


@dataclass(frozen=True)
class Build:
    """The installed llama-cpp-python."""

    version: str
    cpu_features: tuple[str, ...]
    gpu_memory: int
    """Bytes on the GPUs that it can use."""


@functools.cache
def installed_build() -> Build:
    build: Build = result_of(run_in_child("native:describe_build", "Loading llama.cpp"))
    return build


def total_memory() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _memory_limits())])


def available_memory() -> int:
    """Bytes that can be taken now, with no swapping and no kill for passing a limit."""
    rooms = (max(limit - used, 0) for limit, used in _memory_limits())
    return min([psutil.virtual_memory().available, *rooms])


def usable_cores() -> int:
    """Physical cores. llama.cpp's threads wait for each other, so one too many slows them all."""
    return max(1, min([_allowed_cores(), *map(math.floor, _cpu_quotas())]))


def _allowed_cores() -> int:
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if not hasattr(os, "sched_getaffinity"):
        return physical
    allowed = os.sched_getaffinity(0)
    return len({_read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in allowed})


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Each limit with what counts against it. Cached files do not: the system gives them up."""
    for group in _control_groups("memory"):
        limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
        if limit.isdigit():
            used = int(_read(group / "memory.current") or _read(group / "memory.usage_in_bytes") or 0)
            counts = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            kinds = ("active_file", "inactive_file")
            cached = sum(int(counts.get(f"total_{kind}", counts.get(kind, 0))) for kind in kinds)
            yield int(limit), max(used - cached, 0)


def _cpu_quotas() -> Iterator[float]:
    for group in _control_groups("cpu"):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        if not quota:
            quota, period = _read(group / "cpu.cfs_quota_us"), _read(group / "cpu.cfs_period_us")
        if quota.isdigit() and period.isdigit():
            yield int(quota) / int(period)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, in versions 1 and 2 of Linux's control groups."""
    for line in _read(OWN_GROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(name.lstrip("/"))
            yield from (GROUPS / controllers / group for group in (own, *own.parents))


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text().strip()
    return ""
