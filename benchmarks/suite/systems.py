"""The agent, and the two baselines. All get the same weights and the same summary of the variables."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
lazy import smolagents

from benchmarks.suite.tasks import Attempt, Task
from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.session import Session
from localcode_jupyter.conversation import AssistantMessage, Message, Request, UserMessage
from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.events import Answer, Event, Notice, Question, TextDelta
from localcode_jupyter.kernel.namespace import LiveNamespace
from localcode_jupyter.providers.registry import connect
from localcode_jupyter.settings import load_settings
from localcode_jupyter.tools.base import Access
from localcode_jupyter.tools.outputs import outcome_of
from tests.support.open_notebook import OpenNotebook

_BARE_PROMPT = """You answer requests about the user's data with one Python code block, which is run. \
The variables already exist: use them. Print the answer.

Example. For the request "How many rows does sales have?" reply:
```python
print(len(sales))
```"""
_BLOCK = re.compile(r"(?s)```(?:python)?\n(.*?)\n```")
_SAMPLE_VALUES = re.compile(r"(?m)^  .*$")
_MOST_TOKENS = 400
_SMOLAGENTS_STEPS = 4


class Permissive:
    """Allows everything but the web."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.notices.append(event.text)

    def ask(self, question: Question) -> Answer:
        return Answer("n" if Access.FETCH.value in question.title else question.default or "y")


def agent(task: Task, shell: InteractiveShell, notebook: OpenNotebook, attempt: Attempt) -> None:
    user = Permissive()
    session = Session(Path.cwd, LiveNamespace(shell), notebook, user, "suite", {})
    try:
        attempt.answer = session.send(Ask(task.ask))
    except LocalCodeError as error:
        user.notices.append(str(error))
    finally:
        messages = session.last_turn.messages if session.last_turn else []
        attempt.log += [*map(_logged, messages[1:]), *user.notices]
    shown = [
        _SAMPLE_VALUES.sub("", message.content) if message.role == "user" else message.text
        for message in messages
        if message.role != "assistant"
    ]
    attempt.seen = "\n".join([*task.files.values(), *shown])


def bare(task: Task, shell: InteractiveShell, notebook: OpenNotebook, attempt: Attempt) -> None:
    """One block, one retry after an error, and what the code printed is the answer."""
    namespace = LiveNamespace(shell)
    messages: list[Message] = [UserMessage(task.ask, _context(task, namespace))]
    for _ in range(2):
        reply = _complete(_BARE_PROMPT, messages, _BLOCK)
        if not (block := _BLOCK.search(reply)):
            attempt.answer = reply
            break
        outcome = outcome_of(namespace.run(block[1], lambda output: None))
        attempt.log += [block[1], outcome.text]
        attempt.answer = attempt.seen = outcome.text
        if not outcome.is_error:
            break
        messages += [AssistantMessage(reply), UserMessage(f"That failed. Fix it.\n{outcome.text}")]


def code_agent(task: Task, shell: InteractiveShell, notebook: OpenNotebook, attempt: Attempt) -> None:
    class SameWeights(smolagents.Model):
        def generate(self, messages: list[Any], stop_sequences: list[str] | None = None, **_: Any) -> Any:
            said = [(each.role.value, "".join(part["text"] for part in each.content)) for each in messages]
            ours = [
                (AssistantMessage if role in ("assistant", "tool-call") else UserMessage)(text)
                for role, text in said[1:]
            ]
            stop = re.compile("|".join(map(re.escape, stop_sequences or ["$^"])))
            attempt.log.append(text := stop.split(_complete(said[0][1], ours, stop))[0])
            return smolagents.ChatMessage(smolagents.MessageRole.ASSISTANT, text)

    namespace = LiveNamespace(shell)
    libraries = ["pandas", "pandas.*", "numpy", "numpy.*", "matplotlib", "matplotlib.*"]
    runner = smolagents.CodeAgent(
        [],
        SameWeights(),
        additional_authorized_imports=libraries,
        max_steps=_SMOLAGENTS_STEPS,
        verbosity_level=-1,
    )
    runner.state.update({name: shell.user_ns[name] for name in [*namespace.names(), "pd"]})
    try:
        attempt.answer = str(runner.run(f"{_context(task, namespace)}\n\n{task.ask}"))
    except smolagents.AgentError as error:
        attempt.log.append(str(error))
    shell.user_ns.update(runner.python_executor.state)
    steps = runner.memory.steps
    attempt.seen = "\n".join([task.ask, *(getattr(step, "observations", None) or "" for step in steps)])


SYSTEMS = {"agent": agent, "bare": bare, "smolagents": code_agent}


def _context(task: Task, namespace: LiveNamespace) -> str:
    summary = "\n".join(namespace.summaries(namespace.names()).values())
    parts = [task.files.get("AGENTS.md"), summary and f"Variables:\n{summary}", namespace.last_error()]
    return "\n\n".join(filter(None, parts))


def _complete(system: str, messages: Sequence[Message], stop: re.Pattern[str]) -> str:
    provider, text = connect(load_settings(), Path.cwd(), Permissive()), ""
    list(provider.load())
    for event in provider.stream(Request(system, messages, max_tokens=_MOST_TOKENS)):
        text += event.text if isinstance(event, TextDelta) else ""
        if stop.search(text):
            break
    return text


def _logged(message: Message) -> str:
    if not isinstance(message, AssistantMessage):
        return f"-> {message.text}"
    calls = [
        str(call.parsed_arguments.get("code") or f"{call.name} {call.arguments}") for call in message.calls
    ]
    return "\n".join(filter(None, [message.text, *calls]))
