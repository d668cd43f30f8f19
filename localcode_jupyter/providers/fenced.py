"""Tools for a model that has no tool syntax: it writes a fenced block, and is sent the output."""

import tomllib
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

from localcode_jupyter.conversation import (
    AssistantMessage,
    Message,
    Model,
    Request,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from localcode_jupyter.events import Notice, Progress, Replied, ReplyEvent, Retracted, TextDelta
from localcode_jupyter.files import read_text
from localcode_jupyter.markup import code_block
from localcode_jupyter.providers.base import Provider
from localcode_jupyter.providers.fences import FenceReader, write_block

_HOW_TO_ACT = """\
To act, reply with one ```python block. It runs at once, and you are sent its output. \
Then answer in one or two plain sentences, with no code."""


class Fenced:
    def __init__(self, inner: Provider) -> None:
        self._inner = inner

    @property
    def remote_host(self) -> str | None:
        return self._inner.remote_host

    def load(self) -> Generator[Progress | Notice | Model]:
        return self._inner.load()

    def read_ahead(self, request: Request) -> None:
        self._inner.read_ahead(without_tools(request))

    def stream(self, request: Request) -> Generator[ReplyEvent]:
        reader, reply = FenceReader(request.tools), AssistantMessage()
        with closing(self._inner.stream(without_tools(request))) as events:
            for event in events:
                if isinstance(event, Replied):
                    reply = event.message
                elif isinstance(event, TextDelta):
                    yield TextDelta(reader.feed(event.text))
                    if reader.finished:  # Whatever follows would be the model's guess at the output.
                        break
                else:
                    reader = FenceReader(request.tools) if isinstance(event, Retracted) else reader
                    yield event
        prose, calls = reader.flush(whole=not reply.truncated)
        yield Replied(replace(reply, text=prose, calls=calls, state=None))


def without_tools(request: Request) -> Request:
    """The same request, with its tools, calls and results written as text."""
    if not request.tools:
        return request
    messages = [*_examples(frozenset(tool.name for tool in request.tools)), *map(_as_text, request.messages)]
    system = f"{_instructions(request.tools)}\n\n{request.system}"
    return replace(request, system=system, messages=messages, tools=())


def _instructions(tools: Sequence[ToolSpec]) -> str:
    others = [tool for tool in tools if tool.name != "python"]
    signatures = (f"tools.{tool.name}({', '.join(tool.parameters['properties'])})" for tool in others)
    return f"{_HOW_TO_ACT} A block may instead hold one of: {', '.join(signatures)}."


@cache
def _examples(tools: frozenset[str]) -> list[Message]:
    examples = tomllib.loads(read_text(Path(__file__).with_name("fenced_examples.toml")))["example"]
    return [
        message
        for example in examples
        if example["tool"] in tools
        for message in (
            UserMessage(example["ask"], example.get("context", "")),
            AssistantMessage(code_block(example["code"], "python")),
            UserMessage(f"Output:\n{example['output']}"),
            AssistantMessage(example["answer"]),
        )
    ]


def _as_text(message: Message) -> Message:
    if isinstance(message, ToolResult):
        return UserMessage(f"Output:\n{message.text}", images=message.images)
    if isinstance(message, AssistantMessage):
        return AssistantMessage("\n".join(filter(None, [message.text, *map(write_block, message.calls)])))
    return message
