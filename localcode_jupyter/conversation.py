"""Messages and tool calls: the words that every part shares. Each counts its `tokens` by estimate."""

import json
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from localcode_jupyter.text import encodable, estimate_tokens, parse_json

FIGURE_SHOWN = "[a figure was shown]"
"""Stands for a figure in the text of a result."""
_IMAGE_TOKENS = 1000
_FRAME_TOKENS = 8


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.name + self.description + json.dumps(self.parameters))


def _make_encodable(message: object, *names: str) -> None:
    """A model can write half of a character as a JSON escape, and a server can split one in two."""
    for name in names:
        object.__setattr__(message, name, encodable(getattr(message, name)))


def new_call_id() -> str:
    return f"call_{uuid.uuid4().hex[:16]}"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """JSON as the model wrote it, so that it is echoed byte for byte and its faults can be named."""
    id: str = field(default_factory=new_call_id)

    def __post_init__(self) -> None:
        _make_encodable(self, "name", "arguments")

    @property
    def parsed_arguments(self) -> dict[str, Any]:
        """The arguments, or none where the model did not write a JSON object."""
        try:
            parsed = parse_json(self.arguments)
        except ValueError:
            return {}
        return parsed if isinstance(parsed, dict) else {}


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """The whole prompt, cached tokens included."""
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


@dataclass(frozen=True)
class ProviderState:
    """What only its origin can use, such as signed reasoning or exact token ids. `data` is JSON."""

    origin: str
    data: Any


@dataclass(frozen=True)
class UserMessage:
    text: str
    context: str = ""
    """What the agent added: variable summaries, the notebook's outline, the text of named skills."""
    images: tuple[Image, ...] = ()
    tips: str = ""
    """For a small model, which heeds most what comes last."""
    role: Literal["user"] = "user"

    @property
    def content(self) -> str:
        request = "\n".join(filter(None, [self.text, self.tips]))
        return f"{self.context}\n\n{request}" if self.context else request

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.content) + len(self.images) * _IMAGE_TOKENS + _FRAME_TOKENS


@dataclass(frozen=True)
class AssistantMessage:
    text: str = ""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    state: ProviderState | None = None
    usage: Usage | None = None
    truncated: bool = False
    """The reply hit its token limit."""
    role: Literal["assistant"] = "assistant"

    def __post_init__(self) -> None:
        _make_encodable(self, "text", "thinking")

    @cached_property
    def tokens(self) -> int:
        """Less its thinking."""
        calls = "".join(call.name + call.arguments for call in self.calls)
        return estimate_tokens(self.text + calls) + _FRAME_TOKENS


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    name: str
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    digest: str = ""
    """Of the whole result, before it was shortened. Replay compares it."""
    role: Literal["tool"] = "tool"

    @property
    def ran(self) -> bool:
        """It is not of a call that was refused, skipped or cut off."""
        return bool(self.digest)

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + len(self.images) * _IMAGE_TOKENS + _FRAME_TOKENS


type Message = UserMessage | AssistantMessage | ToolResult


@dataclass(frozen=True)
class Model:
    """What the agent must know of the model that it talks to."""

    name: str
    context_window: int
    reply_room: int
    """Tokens of the window that are kept for the reply."""
    calls_tools: bool = True
    """It has a tool syntax of its own. Other models get the fenced dialect."""
    sees_images: bool = False

    @property
    def input_room(self) -> int:
        return self.context_window - self.reply_room


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    max_tokens: int | None = None
    opening: str = ""
    """The reply is to begin with this. Only the on-device model can be held to it."""
    background: bool = False
    """A side job, such as a summary: it does not think, and is not worth saving or resuming."""
    thread_id: str = ""
    cache_file: Path | None = None
    resume: bool = False
    """Continue the reply that this same request began, sending what it had so far first."""
    answer_now: threading.Event = field(default_factory=threading.Event, compare=False)
    """Set while the reply streams, to close its thinking."""
