"""The things that the panel shows, one under another. Each is rendered only when it is sent."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from localcode_jupyter.conversation import Image, ToolCall, ToolResult
from localcode_jupyter.events import Output
from localcode_jupyter.kernel.panel import html
from localcode_jupyter.project.threads.records import Turn
from localcode_jupyter.text import clip

_PIECE_OF_THINKING = 2000


@dataclass
class Item:
    kind: str
    text: str = ""
    images: tuple[Image, ...] = ()
    title: str = ""
    """With one, it is a card that folds."""
    state: str = ""
    note: str = ""
    open: bool = False

    def parts(self) -> list[str]:
        """Its HTML, in pieces of which only the last few change as it grows."""
        pictures = [html.render_picture(image.media_type, image.base64) for image in self.images]
        return [escape(self.text)] * bool(self.text) + pictures


class Remark(Item):
    """A notice or an error."""

    def parts(self) -> list[str]:
        # It is written for any front end, but here a command needs no magic before it.
        text = escape(self.text.replace("%agent /", "/"))
        return [re.sub(r"`([^`\n]+)`", r"<code>\1</code>", text)] * bool(text)


@dataclass
class Markdown(Item):
    streamed: html.StreamedMarkdown | None = None

    def parts(self) -> list[str]:
        return self.streamed.render() if self.streamed else html.render_markdown(self.text)


@dataclass
class Thinking(Item):
    started: float = field(default_factory=time.monotonic)

    def add(self, text: str) -> None:
        self.text += text
        self.title, self.state = f"Thinking… {self._seconds} s", "running"

    def close(self) -> None:
        self.title, self.state = f"Thought for {max(self._seconds, 1)} s", "done"

    def parts(self) -> list[str]:
        text = self.text.lstrip()
        starts = range(0, len(text), _PIECE_OF_THINKING)
        return [escape(text[start : start + _PIECE_OF_THINKING]) for start in starts]

    @property
    def _seconds(self) -> int:
        return round(time.monotonic() - self.started)


@dataclass
class Card(Item):
    """A tool call, whose `text` is its code or diff, or a command's output."""

    language: str = ""
    outputs: list[Output] = field(default_factory=list)
    result: str = ""
    """What the model was told. It is shown where there is no output."""

    def add(self, output: Output) -> None:
        last = self.outputs[-1] if self.outputs else {}
        if "text" in output and last.get("name") == output["name"]:
            # Only the end is kept, so that an endless loop of prints costs no more with time.
            last["text"] = (last["text"] + output["text"])[-html.LONGEST_TEXT :]
        else:
            self.outputs.append(dict(output))

    def finish(self, result: ToolResult, remark: str = "") -> None:
        self.state, self.note = "failed" if result.is_error else "done", remark
        if not self.outputs:
            self.images = result.images
            self.result = "" if result.text == remark or (self.text and not result.is_error) else result.text

    def parts(self) -> list[str]:
        return [
            *[html.render_code(self.text, self.language)] * bool(self.text),
            *map(html.render_output, self.outputs),
            *[html.render_text(self.result)] * bool(self.result),
            *(html.render_picture(image.media_type, image.base64) for image in self.images),
        ]


def stored_items(turn: Turn) -> Iterator[Item]:
    steps = iter(turn.steps)
    for message in turn.messages:
        if message.role == "user":
            yield Item("user", message.text, message.images)
        elif message.role == "tool":
            yield _stored_card(*next(steps))
        else:
            if message.thinking.strip():
                yield Thinking("thinking", message.thinking, title="Thinking", state="done")
            if message.text.strip():
                yield Markdown("reply", message.text)


def _stored_card(call: ToolCall, result: ToolResult) -> Card:
    arguments = {name: str(value) for name, value in call.parsed_arguments.items()}
    code = next((arguments.pop(name) for name in ("code", "source", "command") if name in arguments), "")
    subject = " ".join(arguments.get(name, "") for name in ("action", "cell", "path", "url", "query"))
    return Card(
        "tool",
        code,
        result.images,
        title=clip(" ".join([call.name.replace("_", " ").capitalize(), *subject.split()]), 200),
        state="failed" if result.is_error else "done",
        open=call.name == "python",
        language="bash" if call.name == "shell" else "python",
        result=result.text,
    )
