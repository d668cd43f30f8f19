"""The same work through the magic and the panel, at usual size and ten times that; and the command line.

A time runs from the key that sends a message to its whole result, with a scripted model that answers at once.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import scale
from localcode_jupyter.markup import table
from tests.support.kernel import Kernel
from tests.support.lab import Server, Tab, launch_chromium
from tests.support.projects import put, put_skill
from tests.support.scripted import ScriptedService, call

RUNS = 5
VARIABLES = """
import numpy as np, pandas as pd
globals().update({{f'v{{n}}': [n] for n in range({variables})}})
long = pd.DataFrame({{'n': np.arange({rows}), 'x': 0.5}})
wide = pd.DataFrame(np.zeros((1000, {columns})))
"""
# In the page, since Playwright's own polling would be timed too.
SEND = """async ([box, text]) => {
    const log = document.querySelector(".lc-log");
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    const ended = new Promise((resolve) => {
        const watcher = new MutationObserver(() => {
            if (log.ariaBusy !== "false") return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(resolve));
        });
        watcher.observe(log, { attributeFilter: ["aria-busy"] });
    });
    const started = performance.now();
    box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    await ended;
    return (performance.now() - started) / 1000;
}"""


def make_project(folder, service, times):
    """Return the id of its long thread, and the cell that fills a kernel."""
    for number in range(scale.SKILLS * times):
        put_skill(folder, f"skill-{number}", f"Builds report {number}. " * 4, "A step.\n" * 100)
    put(folder / "data.csv", "".join(f"{number},north,12.50\n" for number in range(scale.LINES * times)))
    sizes = {"variables": scale.VARIABLES, "rows": scale.ROWS, "columns": scale.COLUMNS}
    filling = VARIABLES.format(**{name: size * times for name, size in sizes.items()})
    return scale.stored_threads(folder, service, times).thread.id, filling


def measure(send, service, thread_id):
    jobs = {
        "`/open` a thread": (f"/open {thread_id}", []),
        "A message with all the variables": ("--new Look", ["Seen."]),
        "A message that reads a long file": ("--new Read", [call("read", path="data.csv"), "Read."]),
        "`/threads` with a word that none holds": ("/threads absent", []),
        "`/skills`": ("/skills", []),
        "`/export` as Markdown": ("--auto /export out.md", []),
        "`/undo`": ("/undo", []),
    }
    medians = {}
    for name, (text, replies) in jobs.items():
        send(f"/open {thread_id}")
        service.say(*replies * RUNS)
        medians[name] = statistics.median(send(text) for _ in range(RUNS))
    return medians


def through_magic(folder, service, thread_id, filling):
    def send(text):
        return timeit.timeit(lambda: kernel.run(f"%agent --again {text}"), number=1)

    with Kernel(folder) as kernel:
        kernel.run(filling)
        return measure(send, service, thread_id)


def through_panel(tab, folder, service, thread_id, filling):
    tab.server.write_notebook(path := f"{folder.name}/analysis.ipynb", filling)
    tab.open(path)
    tab.run_cell(0)
    times = measure(
        lambda text: tab.page.evaluate(SEND, [tab.box.element_handle(), text]), service, thread_id
    )
    tab.close_notebooks()
    tab.server.end_kernels()
    return times


def command_line():
    def seconds(*command):
        run = partial(subprocess.run, command, capture_output=True, check=False)
        return statistics.median(timeit.repeat(run, number=1, repeat=RUNS))

    program = Path(sys.executable).with_name("localcode")
    times = {f"`localcode {word}`": seconds(program, word) for word in ("--help", "models", "stop", "doctor")}
    times["Python alone"] = seconds(sys.executable, "-c", "pass")
    return table(["Command", "Milliseconds"], ([name, f"{each * 1000:.0f}"] for name, each in times.items()))


def main():
    service, columns = ScriptedService(window=1_000_000), []
    with tempfile.TemporaryDirectory() as top:
        server = Server(Path(top))
        try:
            server.use(service, memory=False)
            os.environ["LOCALCODE_HOME"] = str(server.home)
            folders = {server.root / f"times-{times}": times for times in (1, 10)}
            projects = [
                (folder, service, *make_project(folder, service, times)) for folder, times in folders.items()
            ]
            columns += [through_magic(*project) for project in projects]
            with sync_playwright() as playwright:
                tab = Tab(launch_chromium(playwright), server)
                columns += [through_panel(tab, *project) for project in projects]
        finally:
            server.close()
        rows = ([name, *(f"{column[name] * 1000:.0f}" for column in columns)] for name in columns[0])
        print(table(["Milliseconds", "Magic", "Ten times", "Panel", "Ten times"], rows), end="\n\n")
        print(command_line())


if __name__ == "__main__":
    main()
