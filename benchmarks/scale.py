"""How long all that a user waits on takes, other than the model: at usual size, and at ten times that."""

import json
import os
import sqlite3
import statistics
import tempfile
import timeit
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.commands import run_command
from localcode_jupyter.agent.observation import Observation
from localcode_jupyter.agent.prompt import build_request, compose
from localcode_jupyter.kernel.completion import complete
from localcode_jupyter.kernel.saved_notebook import SavedNotebook
from localcode_jupyter.markup import table
from localcode_jupyter.project.threads.records import Circumstances
from localcode_jupyter.tools.edit import Edit
from localcode_jupyter.tools.read import Read
from localcode_jupyter.tools.shell import Shell
from localcode_jupyter.tools.write import Write
from tests.support.projects import bench_in, put, put_skill, run
from tests.support.scripted import ScriptedService, python
from tests.support.session import fresh_shell, new_session

SKILLS, THREADS, TURNS = 200, 2000, 20
VARIABLES, ROWS, COLUMNS, CELLS = 1000, 1_000_000, 500, 100
LINES, WRITES = 200_000, 5


def stored_threads(folder, service, scale):
    """One long thread, among many copies of a short one."""
    session = new_session(folder)
    for number in range(2 + TURNS * scale):
        service.say(python(f"print({number})"), "Revenue rose that week, and refunds stayed level. " * 4)
        session.send(Ask(f"What was the revenue in week {number}?", auto=True, new=number == 2))
    with closing(sqlite3.connect(session.store.path)) as database, database:
        for copy in range(THREADS * scale):
            name = f"{copy:08x}"
            database.execute("INSERT INTO threads VALUES (?, 'other.ipynb', 'Revenue', ?, 1)", [name, copy])
            for source in (1, 2):
                turn = database.execute(
                    """INSERT INTO turns SELECT NULL, ?, NULL, position, cell_id, request_digest, status,
                    calls_started, search_text, circumstances FROM turns WHERE id = ?""",
                    [name, source],
                ).lastrowid
                database.execute(
                    "INSERT INTO messages SELECT NULL, ?, body FROM messages WHERE turn_id = ?",
                    [turn, source],
                )
    return session


def thread_jobs(folder, service, scale):
    for number in range(SKILLS * scale):
        put_skill(folder, f"skill-{number}", f"Builds report {number}. " * 4, "A step.\n" * 100)
    session = stored_threads(folder, service, scale)
    thread_id = session.thread.id

    def open_thread():
        run_command(session, f"/open {thread_id}")
        build_request(session.scope())

    return {
        f"Open a thread of {TURNS} turns; {SKILLS} skills, {THREADS:,} threads": open_thread,
        f"Tab after `$`; {SKILLS} skills": lambda: complete("$skill-1"),
        "`/threads`": lambda: run_command(session, "/threads"),
        "`/threads` with a word that none holds": lambda: run_command(session, "/threads absent"),
        "`/export` as Markdown": lambda: run_command(session, "/export out.md", Ask("", auto=True)),
        "`/export` as a notebook": lambda: run_command(session, "/export out.ipynb", Ask("", auto=True)),
    }


def file_jobs(folder, scale):
    put(folder / "data.csv", "".join(f"{number},north,12.50\n" for number in range(LINES * scale)))
    bench, session = bench_in(folder, room=24_000), new_session(folder)

    def write_and_undo():
        writes = (Write(path=f"{number}.md", content="A line.\n" * 100) for number in range(WRITES * scale))
        session.undoable = [change for write in writes for change in run(write, bench).changes]
        run_command(session, "/undo")

    edit = Edit(path="log.csv", old="\n10000,north", new="\n10000,south")
    put(folder / "log.csv", "".join(f"{number},north,12.50\n" for number in range(LINES * scale // 10)))
    return {
        f"`read` a page of {LINES:,} lines": lambda: run(Read(path="data.csv"), bench),
        f"`edit`: the diff for one of {LINES // 10:,} lines": lambda: edit.plan(bench),
        f"Write {WRITES} files and `/undo` them": write_and_undo,
        "`shell`: `true`": lambda: run(Shell(command="true"), bench),
    }


def summary_jobs(folder, scale):
    def summarising(variables, notebook=None):
        def job():
            if shell.user_ns.get("_filled") is not variables:
                shell.reset(new_session=False)
                shell.user_ns.update(variables, _filled=variables)
            observation = Observation(scope.namespace, SavedNotebook(notebook), folder, "Look")
            compose(Ask("Look"), scope, observation, {}, Circumstances(100_000))

        return job

    shell = fresh_shell()
    scope = new_session(folder, shell=shell).scope()
    cell = {"cell_type": "code", "source": "df = df.dropna()\n" * 10, "outputs": [], "metadata": {}}
    cells = [{**cell, "id": f"c{number}", "execution_count": number} for number in range(CELLS * scale)]
    (folder / "big.ipynb").write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))
    numbers = np.arange(ROWS * scale)
    long = pd.DataFrame(
        {"n": numbers, "x": numbers / 3, "kind": pd.Categorical.from_codes(numbers % 2, ["a", "b"])}
    )
    return {
        f"Summarise {VARIABLES:,} variables": summarising(
            {f"v{n}": [n, "text"] for n in range(VARIABLES * scale)}
        ),
        f"Summarise {ROWS:,} rows": summarising({"df": long}),
        f"Summarise {COLUMNS} columns": summarising({"df": pd.DataFrame(np.zeros((1000, COLUMNS * scale)))}),
        f"Outline {CELLS} cells": summarising({}, folder / "big.ipynb"),
    }


def measure(folder, service, scale):
    folder.mkdir()
    os.environ["LOCALCODE_PROJECT"] = str(folder)
    jobs = thread_jobs(folder, service, scale) | file_jobs(folder, scale) | summary_jobs(folder, scale)
    return {name: statistics.median(timeit.repeat(job, number=1, repeat=9)) for name, job in jobs.items()}


def main():
    service = ScriptedService(window=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "user").mkdir()
        os.environ.update(service.environment, HOME=f"{scratch}/user", LOCALCODE_MEMORY="off")
        usual, large = (measure(Path(scratch, f"times-{scale}"), service, scale) for scale in (1, 10))
    rows = [
        (name, f"{usual[name] * 1000:.1f}", f"{large[name] * 1000:.1f}", f"{large[name] / usual[name]:.1f}")
        for name in usual
    ]
    print(table(("Job", "Usual size (ms)", "Ten times (ms)", "Ratio"), rows))


if __name__ == "__main__":
    main()
