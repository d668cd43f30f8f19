"""What a thread is made of."""

from dataclasses import dataclass, field
from typing import Literal

from localcode_jupyter.conversation import AssistantMessage, Message, ToolCall, ToolResult, Usage, UserMessage

type Status = Literal["running", "done", "stopped", "failed"]


@dataclass
class Circumstances:
    """What a turn depended on, beyond its messages."""

    input_room: int
    """The model's, so that a replay can shape its messages without loading one."""
    coached: bool = False
    """The model was one that gets tips with a message."""
    only_planned: bool = False
    """It ran under `plan`."""
    shown: dict[str, str] = field(default_factory=dict)
    """Digests of the observations that went with the message. An empty one means "gone"."""
    skills: str = ""
    """A digest of the skills that the message named."""
    backdrop: str = ""
    """A digest of the instructions, the memory and the earlier turns."""
    observed: dict[str, str] = field(default_factory=dict)
    """Digests of all the variables, cells and errors in view."""
    before: dict[str, str] = field(default_factory=dict)
    """Digests of the variables that its code read, as it found them."""
    after: dict[str, str] = field(default_factory=dict)
    """Digests of the variables that its code names, as it left them."""


@dataclass
class Turn:
    """A message and all that followed from it."""

    circumstances: Circumstances
    messages: list[Message]
    cell_id: str = ""
    status: Status = "running"
    calls_started: int = 0
    """Counted before a call runs. If it then has no result, its outcome is unknown."""
    id: int = 0

    @property
    def message(self) -> UserMessage:
        first = self.messages[0]
        assert isinstance(first, UserMessage)
        return first

    @property
    def request(self) -> str:
        return self.message.text

    @property
    def answer(self) -> str:
        last = self.messages[-1]
        return last.text if isinstance(last, AssistantMessage) and not last.calls else ""

    @property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages if message.role == "assistant" for call in message.calls]

    @property
    def steps(self) -> list[tuple[ToolCall, ToolResult]]:
        """Paired by order, since some services reuse ids."""
        results = [message for message in self.messages if message.role == "tool"]
        return list(zip(self.calls, results, strict=False))


@dataclass(frozen=True)
class Compaction:
    """How the start of a history is shortened for the model. The counts are of messages."""

    turn_ids: tuple[int, ...] = ()
    """It holds for any history that starts with these turns."""
    length: int = 0
    """This many lose their thinking."""
    trimmed: int = 0
    """This many lose most of their tool output."""
    summarized: int = 0
    """This many give way to `summary`."""
    summary: str = ""


@dataclass
class Thread:
    id: str
    owner: str
    """The notebook whose cells share it, or the panel."""
    title: str = ""
    turns: list[Turn] = field(default_factory=list)
    """The current ones, in order. Those that a re-run replaced stay in the store."""
    compactions: list[Compaction] = field(default_factory=list)
    revision: int = 0
    """Rises with each write, so that a kernel can tell when another has been here."""

    @property
    def usage(self) -> Usage:
        messages = (*turn.messages for turn in self.turns)
        usages = [message.usage for message in messages if message.role == "assistant" and message.usage]
        return Usage(
            sum(usage.input_tokens for usage in usages),
            sum(usage.cached_tokens for usage in usages),
            sum(usage.output_tokens for usage in usages),
            sum(usage.cost_usd or 0 for usage in usages),
        )

    unsaved: dict[int, Turn] = field(default_factory=dict, compare=False)
    """By id, the turns whose last write was cut short. The next write stores them."""


@dataclass(frozen=True)
class ThreadEntry:
    id: str
    owner: str
    title: str
    updated: float
    turn_count: int
