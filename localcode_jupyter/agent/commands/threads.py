"""Commands about threads."""

import re
import time
from pathlib import Path

from localcode_jupyter.agent.commands.invocation import Invocation, unquoted
from localcode_jupyter.agent.compaction import compact
from localcode_jupyter.agent.permissions import confirm
from localcode_jupyter.errors import SettingError, StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.markup import code, escape, table
from localcode_jupyter.project.threads.export import as_markdown, as_notebook

_EXPORTERS = {".md": as_markdown, ".ipynb": as_notebook}
_MOST_LISTED = 30


def new(call: Invocation) -> str:
    call.session.open(None)
    call.session.read_ahead()
    return "Started a new thread."


def open_thread(call: Invocation) -> str:
    if not call.argument:
        raise SettingError("/open needs a thread's ID. /threads lists them.")
    call.session.open(call.argument)
    call.session.read_ahead()
    return f"Opened {code(call.argument)}: {escape(call.session.thread.title)}"


def reload(call: Invocation) -> str:
    call.session.reload()
    knowledge = call.session.knowledge
    call.session.read_ahead()
    files, skills = len(knowledge.instructions.files), len(knowledge.skills.by_name)
    return f"Reloaded. Instruction files: {files}. Skills: {skills}."


def listing(call: Invocation) -> str:
    session = call.session
    if renaming := re.fullmatch(r"(?s)rename\s+([0-9a-f]{8})\s+(.+)", call.argument):
        session.store.rename(renaming[1], unquoted(renaming[2]))
        return f"Renamed {code(renaming[1])}."
    if deleting := re.fullmatch(r"delete\s+([0-9a-f]{8})", call.argument):
        return _delete(call, deleting[1])
    entries = session.store.entries(call.argument, limit=_MOST_LISTED + 1)
    if not entries:
        return "No thread matches." if call.argument else "This project has no threads yet."
    current = session.thread.id
    rows = (
        [
            code(entry.id) + " (open)" * (entry.id == current),
            escape(entry.title),
            str(entry.turn_count),
            time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.updated)),
        ]
        for entry in entries[:_MOST_LISTED]
    )
    more = "\n\nThere are older ones: add words to search." * (len(entries) > _MOST_LISTED)
    return table(["ID", "Title", "Turns", "Last used"], rows) + more


def _delete(call: Invocation, thread_id: str) -> str:
    session = call.session
    title = session.store.load(thread_id).title
    if not (call.origin.auto or confirm(session.user, f'Delete the thread "{title}" for good?')):
        return "Nothing was deleted."
    was_open = session.thread.id == thread_id
    session.store.delete(thread_id)
    if was_open:
        session.open(None)
    return f"Deleted {code(thread_id)}."


def export(call: Invocation) -> str:
    session = call.session
    thread = session.store.refreshed(session.thread)
    if not thread.turns:
        raise SettingError("This thread is empty, so there is nothing to export.")
    path = session.project.folder / Path(unquoted(call.argument) or f"thread-{thread.id}.md").expanduser()
    if path.suffix not in _EXPORTERS:
        raise SettingError(f"{path.name} must end in {' or '.join(_EXPORTERS)}.")
    if path.exists() and not (call.origin.auto or confirm(session.user, f"Replace {path}?")):
        return f"{code(path.name)} exists, and was left as it is."
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _EXPORTERS[path.suffix](thread))
    except OSError as error:
        raise StoreError(f"Could not write {path}: {error.strerror}.") from error
    return f"Exported to {code(str(path))}."


def compact_thread(call: Invocation) -> str | None:
    with call.session.claimed() as scope:
        return None if scope.history and compact(scope, thoroughly=True) else "There is nothing to compact."
