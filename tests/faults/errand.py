"""A turn of several steps whose every run leaves a trace, and what must hold of it after any fault."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psutil

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.memory import PROJECT, read_entries
from tests.faults.moments import die, watching
from tests.support.scripted import Reply
from tests.support.session import new_session
from tests.support.waiting import wait_for
from tests.support.workers import is_alive

ROOT = str(Path(__file__).parents[2])
REQUEST, ANSWER = "Run the errand", "The errand is done."
SAVING = (
    "agent/calls", "agent/loop", "agent/turn", "files", "locks", "project/state", "project/threads/store",
    "project/threads/database", "project/trust", "project/packages", "tools/shell", "tools/tether",
    "tools/rewriting", "tools/python",
)  # fmt: skip
"""The files where a moment's delay can matter to what is on disk."""


def leave_trace(name):
    """An empty file, which a full disk still takes."""
    return f"import tempfile; tempfile.mkstemp(prefix='ran-{name}-', dir='.'); print('{name}')"


REPLIES = [
    {"first": ("python", {"code": leave_trace("first")})},
    {
        "shell": ("shell", {"command": "mktemp ran-shell-XXXXXX"}),
        "write": ("write", {"path": "notes.txt", "content": "Whole.\n" * 100}),
    },
    {"memory": ("memory", {"action": "add", "content": "Errands are run on Mondays."})},
    {"last": ("python", {"code": leave_trace("last")})},
]
STEPS = {name: call for reply in REPLIES for name, call in reply.items()}


def next_reply(request):
    """As a good model would: it goes by what it is sent, and repeats only what it is told was not run."""
    messages = request["messages"]
    calls = [call["function"] for message in messages for call in message.get("tool_calls", ())]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    begun = [
        (call["name"], json.loads(call["arguments"]))
        for call, result in zip(calls, results, strict=True)
        if result != "Not run."
    ]
    left = (tuple(call for call in reply.values() if call not in begun) for reply in REPLIES)
    return next((Reply(calls=calls) for calls in left if calls), ANSWER)


def begin(folder, owner="analysis.ipynb"):
    os.chdir(folder)
    return new_session(folder, owner=owner)


def run_until(folder, moment=None):
    """Die at `moment`. With none, give them all."""
    session = begin(folder)
    with watching(SAVING, moment) as moments:
        session.send(Ask(REQUEST, auto=True))
    if moment:  # A function that waits has fewer moments in a quicker run.
        die()
    return moments


def finish(session):
    """Go on as the user would."""
    session.resume(Ask("", auto=True))
    if not session.thread.turns:
        session.send(Ask(REQUEST, auto=True))


def finish_in_a_new_kernel(folder):
    finish(begin(folder))


def traces(folder, name):
    if name == "memory":
        return len(read_entries(locate_project(folder), PROJECT))
    return len(list(folder.glob("notes.txt" if name == "write" else f"ran-{name}-*")))


def is_sound(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.cwd() == str(folder) and is_alive(process):
                found.append(process)
    return found


def check(folder, model, *, seen=()):
    """The errand was finished: nothing that was `seen` is lost, and nothing ran twice."""
    wait_for(lambda: not processes_in(folder), seconds=10)
    session = new_session(folder)
    (turn,) = session.thread.turns
    answers = [message.text for message in turn.messages if message.role == "assistant" and message.text]
    assert (turn.status, answers, model.faults) == ("done", [ANSWER], [])
    assert len(session.store.entries()) == 1
    assert is_sound(session.store.path) and not list(folder.rglob("*.damaged-*"))

    begun = [(call, result) for call, result in turn.steps if result.text != "Not run."]
    assert [(call.name, call.parsed_arguments) for call, _ in begun] == list(STEPS.values())
    for name, (_, result) in zip(STEPS, begun, strict=True):
        assert traces(folder, name) in ((0, 1) if result.is_error else (1,)), (name, result)
    if traces(folder, "write"):
        assert (folder / "notes.txt").read_text() == STEPS["write"][1]["content"]

    # Whatever had reached the model before the fault is in the thread as the model got it.
    kept = [result.text for _, result in turn.steps]
    for request in seen:
        sent = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        assert kept[: len(sent)] == sent
    return [result for _, result in begun]
