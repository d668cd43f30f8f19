"""The one table of commands, for the magic and the panel."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from localcode_jupyter.agent.ask import FLAGS, Ask
from localcode_jupyter.agent.commands import configuration, context, models, project, threads, work
from localcode_jupyter.agent.commands.invocation import Invocation
from localcode_jupyter.agent.session import Session
from localcode_jupyter.errors import SettingError
from localcode_jupyter.events import Report
from localcode_jupyter.markup import code, table


@dataclass(frozen=True)
class Command:
    usage: str
    summary: str
    run: Callable[[Invocation], str | None]
    """Returns Markdown."""

    @property
    def name(self) -> str:
        return self.usage.split()[0].removeprefix("/")


def _help(call: Invocation) -> str:
    commands = table(["Command", "What it does"], ([code(c.usage), c.summary] for c in COMMANDS.values()))
    flags = table(["Flag", "What it does"], ([code(flag), meaning] for flag, meaning in FLAGS.items()))
    ways = "Ask with `%%agent`, `%agent your message`, or a cell that starts with a skill's name."
    return f"{ways}\n\n{commands}\n\n{flags}"


_TABLE = [
    Command("/help", "List the commands and flags.", _help),
    Command("/new", "Start a new thread.", threads.new),
    Command("/threads [search]", "List threads. Also `rename ID title` and `delete ID`.", threads.listing),
    Command("/open ID", "Go on with a stored thread.", threads.open_thread),
    Command("/reload", "Read instructions, skills, memory and variables again.", threads.reload),
    Command("/export [file]", "Save the thread as `.md` or `.ipynb`.", threads.export),
    Command("/resume", "Go on with a turn that was cut off.", work.resume),
    Command("/undo", "Take back the last turn's cell edits and file writes.", work.undo),
    Command("/fix", "Fix the last error.", work.fix),
    Command("/compact", "Shorten what the model is sent.", threads.compact_thread),
    Command("/context", "Show what the model is sent.", context.context),
    Command("/init [notes]", "Study the project and write its `AGENTS.md`.", work.init),
    Command("/memory [file]", "List the instruction and memory files, or open one.", project.memory),
    Command("/skills", "List the skills, and any that could not be loaded.", project.skills),
    Command("/model [name]", "List the models, or choose one.", models.model),
    Command("/config [key [value]]", "Show or change settings.", configuration.config),
    Command(
        "/login [service]", "Store a service's key. `forget` after the name removes it.", configuration.login
    ),
    Command("/speed", "Time the on-device model at growing context lengths.", models.speed),
    Command("/cache [clear]", "Show or clear the saved context.", models.cache),
    Command("/chat", "Show the chat panel in the notebook.", work.chat),
]
COMMANDS = {command.name: command for command in _TABLE}


def dispatch(session: Session, ask: Ask, variables: dict[str, Any]) -> None:
    """Run what the user typed, be it a command or a message."""
    if is_command(ask.text):
        run_command(session, ask.text, ask)
        return
    answer = session.send(ask)
    if ask.to:
        variables[ask.to] = answer


def is_command(text: str) -> bool:
    """`/data/orders.csv looks wrong` is a message."""
    first = next(iter(text.split(maxsplit=1)), "")
    return first.startswith("/") and first[1:].isalpha()


def run_command(session: Session, line: str, origin: Ask | None = None) -> None:
    """`origin` holds the flags and the cell that the command came with."""
    name, *rest = line.strip().removeprefix("/").split(maxsplit=1)
    if name not in COMMANDS:
        nearest = "".join(f" Did you mean /{near}?" for near in difflib.get_close_matches(name, COMMANDS, 1))
        raise SettingError(f"There is no command /{name}.{nearest} /help lists them.")
    if report := COMMANDS[name].run(Invocation(session, "".join(rest), origin or Ask(line))):
        session.user.show(Report(report))
