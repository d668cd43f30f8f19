import os

import pytest

from localcode_jupyter.engine.models import machine
from localcode_jupyter.engine.models.drive import ReadSpeed, measure_read_speed
from localcode_jupyter.errors import ModelError

MIB = 2**20
VERSION_1 = {
    "own": "4:memory:/job/step\n2:cpu,cpuacct:/job/step",
    "memory/job/memory.limit_in_bytes": 900 * MIB,
    "memory/job/memory.usage_in_bytes": 800 * MIB,
    "memory/job/memory.stat": f"inactive_file 0\ntotal_inactive_file {200 * MIB}\ntotal_active_file 0",
    "memory/job/step/memory.limit_in_bytes": 2**63 - 4096,
    "cpu,cpuacct/job/step/cpu.cfs_quota_us": -1,
    "cpu,cpuacct/job/cpu.cfs_quota_us": 150_000,
    "cpu,cpuacct/job/cpu.cfs_period_us": 100_000,
}
VERSION_2 = {
    "own": "0::/job/step",
    "memory.max": 900 * MIB,
    "memory.current": 800 * MIB,
    "memory.stat": f"inactive_file {150 * MIB}\nactive_file {50 * MIB}",
    "job/step/memory.max": "max",
    "job/cpu.max": "max 100000",
    "job/step/cpu.max": "50000 100000",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


@pytest.fixture
def system(folder, monkeypatch):
    monkeypatch.setattr(machine, "OWN_GROUPS", folder / "own")
    monkeypatch.setattr(machine, "GROUPS", folder)
    monkeypatch.setattr(machine, "CPUS", folder)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 1, 4, 5, 6}, raising=False)
    return folder


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_containers_limits_are_heeded(system, files):
    write(system, files)
    assert machine.total_memory() == 900 * MIB
    assert machine.available_memory() == 300 * MIB
    assert machine.usable_cores() == 1


def test_two_threads_of_a_core_count_once(system):
    write(system, {f"cpu{n}/topology/thread_siblings_list": f"{n % 4},{n % 4 + 4}" for n in range(8)})
    assert machine.usable_cores() == 3


@pytest.mark.parametrize(
    ("speed", "verdict"),
    [(0.99, "Very slow drive"), (1, "Slow drive"), (2.49, "Slow drive"), (2.5, None)],
)
def test_the_drive_warnings(speed, verdict):
    warning = ReadSpeed(speed).warning
    assert (warning and warning.split(":")[0]) == verdict


def test_measuring_a_folder_leaves_nothing_in_it(folder):
    assert measure_read_speed(folder / "new").gib_per_second > 0
    assert not list((folder / "new").iterdir())


def test_measuring_what_is_no_folder(folder):
    (folder / "file").touch()
    with pytest.raises(ModelError, match="Could not use"):
        measure_read_speed(folder / "file")
