"""What the extension costs a real kernel: loading it, beside Jupyter AI's magics; ordinary cells; Stop."""

import os
import statistics
import tempfile
import threading
import time

import psutil

from localcode_jupyter.markup import table
from tests.support.kernel import Kernel
from tests.support.scripted import Reply, ScriptedService, call, python

RUNS = 5
CELLS = 300


def timed(kernel, source):
    started = time.perf_counter()
    run = kernel.run(source)
    assert run.ok, run.error
    return time.perf_counter() - started


def loading(folder, extension):
    """Seconds and megabytes."""
    with Kernel(folder, load=False) as kernel:
        process = psutil.Process(kernel.value("__import__('os').getpid()"))
        before = process.memory_info().rss
        return timed(kernel, f"%load_ext {extension}"), (process.memory_info().rss - before) / 1e6


def messages(folder, service):
    service.otherwise = "Hello."
    with Kernel(folder) as kernel:
        return timed(kernel, "%agent --again Hello"), timed(kernel, "%agent Hello again")


def ordinary_cells(folder):
    with Kernel(folder, load=False) as without, Kernel(folder) as loaded:
        pairs = [(timed(without, "x = 1"), timed(loaded, "x = 1")) for _ in range(CELLS)]
    return medians(pairs)


def stopping(kernel, service, reply):
    sent = []

    def interrupt_once_started(run):
        if "started" in run.text:
            sent.append(time.perf_counter())
            kernel.interrupt()
        return sent

    service.say(reply)
    run = kernel.run("%agent --auto Wait", watch=interrupt_once_started)
    assert run.error.startswith("Stopped"), run.error
    return time.perf_counter() - sent[0]


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def milliseconds(seconds):
    return f"{seconds * 1000:,.1f} ms"


def main():
    service, hold = ScriptedService(), threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(service.environment, LOCALCODE_HOME=f"{folder}/home", LOCALCODE_MEMORY="off")
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Else loading Jupyter AI fetches a price list.
        loads = [
            (*loading(folder, "localcode"), *loading(folder, "jupyter_ai_magic_commands"))
            for _ in range(RUNS)
        ]
        ours, our_size, theirs, their_size = medians(loads)
        first, second = medians(messages(folder, service) for _ in range(RUNS))
        without, loaded = ordinary_cells(folder)
        rows = [
            ["`%load_ext localcode`", f"{milliseconds(ours)}, {our_size:.1f} MB", f"{ours / theirs:.3f}"],
            ["`%load_ext jupyter_ai_magic_commands`", f"{milliseconds(theirs)}, {their_size:.0f} MB", "1"],
            ["The first message, on an instant model", milliseconds(first), ""],
            ["The second", milliseconds(second), ""],
            ["An ordinary cell, with the extension", milliseconds(loaded), f"{loaded / without:.2f}"],
            ["An ordinary cell, without", milliseconds(without), "1"],
        ]
        waits = {
            "a reply": Reply("started", hold=hold),
            "Python": python("import time; print('start' + 'ed'); time.sleep(60)"),
            "a command": call("shell", command="echo start''ed; sleep 60"),
        }
        with Kernel(folder) as kernel:
            for name, reply in waits.items():
                slowest = max(stopping(kernel, service, reply) for _ in range(RUNS))
                rows.append([f"Interrupt during {name} (slowest)", milliseconds(slowest), ""])
    hold.set()
    print(table(["In a real kernel", f"Median of {RUNS}", "Ratio"], rows))


if __name__ == "__main__":
    main()
