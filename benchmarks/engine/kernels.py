"""Five real kernels on one model, and Stop."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.engine.inputs import reference_text
from localcode_jupyter.engine.launch import host_status, stop_host
from tests.support.kernel import Kernel


def rows(weights: Path) -> Iterator[tuple[str, str, str]]:
    with ExitStack() as stack:
        kernels = [stack.enter_context(Kernel(Path.cwd(), load=False)) for _ in range(5)]
        growth = [_growth_from_a_message(kernel) for kernel in kernels]
        yield (
            "Five kernels on one model",
            "one copy of the weights; under 40 MB more in each kernel",
            f"{_processes_holding(weights)} copy; at most {max(growth) / 1e6:.0f} MB more",
        )
        control, host = zip(*(_stop_while_reading(kernels[0], part) for part in range(1, 4)), strict=True)
        yield (
            "Stop while reading a prompt",
            "control in 200 ms; the host stays consistent",
            f"control in {median(control) * 1000:.0f} ms; the host is free in {median(host) * 1000:.0f} ms",
        )
    stop_host()


def _growth_from_a_message(kernel: Kernel) -> int:
    process = psutil.Process(kernel.value("__import__('os').getpid()"))
    before = process.memory_info().rss
    kernel.run("%load_ext localcode")
    kernel.run("%agent --plan --new Say hello.")
    return int(process.memory_info().rss - before)


def _processes_holding(weights: Path) -> int:
    count = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            count += any(mapped.path == str(weights.resolve()) for mapped in process.memory_maps())
    return count


def _stop_while_reading(kernel: Kernel, part: int) -> tuple[float, float]:
    due, stopped = time.perf_counter() + 2, 0.0

    def stop(run: object) -> bool:
        nonlocal stopped
        if time.perf_counter() > due:
            stopped = time.perf_counter()
            kernel.interrupt()
        return bool(stopped)

    kernel.run(f"%%agent --plan --new\n{reference_text(4000, part)}", watch=stop)
    control = time.perf_counter() - stopped
    while (status := host_status()) and status.jobs:
        time.sleep(0.01)
    return control, time.perf_counter() - stopped
