"""What passes between a turn and the person who watches it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from localcode_jupyter.conversation import AssistantMessage, ToolResult

type Output = dict[str, Any]
"""A cell output in the notebook file format."""


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True)
class Progress:
    """What the user is waiting for. The next event replaces it, and it is never saved."""

    label: str
    fraction: float | None = None


@dataclass(frozen=True)
class Notice:
    """Plain text that the user should still see afterwards."""

    text: str


@dataclass(frozen=True)
class Retracted:
    """The text and thinking of the reply so far are void; it starts again."""


@dataclass(frozen=True)
class Replied:
    """One step's reply, whole. Its text stands in place of the deltas."""

    message: AssistantMessage


@dataclass(frozen=True)
class ToolStarted:
    """Comes before any question about the call."""

    call_id: str
    name: str
    title: str
    detail: str = ""
    language: str = ""


@dataclass(frozen=True)
class ToolOutput:
    call_id: str
    output: Output


@dataclass(frozen=True)
class ToolFinished:
    result: ToolResult
    remark: str = ""
    """One line for the user, such as what changed or why it failed."""


@dataclass(frozen=True)
class Aside:
    """Plain text about work in the background. It may come from any thread, also between turns."""

    key: str
    """A later aside with the same key takes this one's place."""
    text: str


@dataclass(frozen=True)
class Report:
    """A command's answer, as Markdown in which all outside text is escaped."""

    markdown: str


@dataclass(frozen=True)
class OpenFile:
    """The user wants to edit an instruction or memory file."""

    path: Path


@dataclass(frozen=True)
class Shown:
    """A command's figure or other rich output."""

    output: Output


type ReplyEvent = TextDelta | ThinkingDelta | Progress | Notice | Retracted | Replied
type Event = ReplyEvent | ToolStarted | ToolOutput | ToolFinished | Aside | Report | OpenFile | Shown


@dataclass(frozen=True)
class Option:
    key: str
    """What is typed to choose it where there are no buttons."""
    label: str
    takes_note: bool = False
    """What is typed with it goes to the model."""


YES_OR_NO = (Option("y", "Yes"), Option("n", "No"))


@dataclass(frozen=True)
class Question:
    title: str
    options: tuple[Option, ...] = ()
    detail: str = ""
    language: str = ""
    default: str = ""
    """The key that an empty answer chooses."""
    secret: bool = False


@dataclass(frozen=True)
class Answer:
    key: str = ""
    text: str = ""
    """Whatever was typed beyond the choice: a note to the model, or a secret."""


class User(Protocol):
    def show(self, event: Event) -> None: ...

    def ask(self, question: Question) -> Answer | None:
        """Wait for the answer. Return None, at once, where nobody can be asked."""
