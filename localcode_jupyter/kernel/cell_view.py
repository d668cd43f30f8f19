"""Showing a turn in a notebook cell. It streams, and ends as plain Markdown and ordinary outputs."""

import sys
import time
import uuid
from collections.abc import Callable
from typing import Any

from IPython.display import publish_display_data

from localcode_jupyter import events
from localcode_jupyter.markup import code, code_block, entities, escape, plain
from localcode_jupyter.providers.replies import THINKING, WRITING, status_after
from localcode_jupyter.safe_markdown import safe_markdown

# Jupyter's server drops output that comes too fast.
_REDRAW_SECONDS = 0.08
_THINKING_SHOWN = 2000
_BAR_WIDTH = 20
_SAVED_IN_FULL = {"python", "shell"}


class _Display:
    """One Markdown output: blocks that stay, then a tail that changes."""

    def __init__(self) -> None:
        self.blocks: list[tuple[str, str]] = []
        """Each as Markdown and as plain text."""
        self.marks: dict[str, str] = {}
        self._id = uuid.uuid4().hex
        self._drawn = False

    def draw(self, tail: str = "") -> None:
        markdown = "\n\n".join(filter(None, [*(block for block, _ in self.blocks), tail]))
        text = "\n\n".join(text for _, text in self.blocks)
        if markdown or self._drawn:
            data = {"text/markdown": markdown, "text/plain": text} if markdown else {}
            options: dict[str, Any] = {"transient": {"display_id": self._id}, "update": self._drawn}
            publish_display_data(data, {"localcode": self.marks}, **options)
            self._drawn = True


class CellView:
    def __init__(self, on_thinking: Callable[[bool], None]) -> None:
        self._on_thinking = on_thinking
        self._display = _Display()
        self._asides: dict[str, _Display] = {}
        self._text = self._thinking = self._passing = ""
        self._thinking_since = self._drawn_at = 0.0
        self._detail = ""

    def show(self, event: events.Event) -> None:
        match event:
            case events.TextDelta() | events.ThinkingDelta() | events.Progress():
                self._stream(event)
            case events.Retracted():
                self._end_reply("")
            case events.Replied(message):
                self._end_reply(message.text)
            case events.ToolStarted():
                self._start_tool(event)
            case events.ToolOutput(_, output) | events.Shown(output):
                self.settle()
                _publish(output)
            case events.ToolFinished(_, remark):
                self.settle()
                self._add(f"*{escape(remark)}*" if remark else "", remark)
            case events.Notice(text):
                self._add(f"> {escape(text)}", text)
            case events.Report(markdown):
                self._add(markdown, plain(markdown))
            case events.OpenFile(path):
                self._add(f"Open {code(str(path))} in an editor, then use `/reload`.", str(path))
            case events.Aside():
                self._show_aside(event)

    def present(self, question: events.Question) -> None:
        """Have the question's detail on screen while it waits, unless the call has just shown it."""
        if question.detail != self._detail:
            self._passing = code_block(question.detail, question.language) if question.detail else ""
        self._redraw()

    def settle(self) -> None:
        """Drop all that was passing, and let whatever comes next go below."""
        self._end_reply(self._text)
        self._display = _Display()

    def _stream(self, event: events.TextDelta | events.ThinkingDelta | events.Progress) -> None:
        status = status_after(event)
        if isinstance(event, events.TextDelta):
            self._text += event.text
        elif isinstance(event, events.ThinkingDelta):
            self._thinking += event.text
        self._passing = _progress(status) if status and status not in (THINKING, WRITING) else ""
        self._set_thinking(status == THINKING and bool(self._thinking))
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self._redraw()

    def _set_thinking(self, thinking: bool) -> None:
        if thinking != bool(self._thinking_since):
            self._thinking_since = time.monotonic() * thinking
            self._on_thinking(thinking)

    def _end_reply(self, text: str) -> None:
        self._text = self._thinking = self._passing = self._detail = ""
        self._set_thinking(False)
        self._add(safe_markdown(text), text.strip())
        self._drawn_at = 0

    def _start_tool(self, event: events.ToolStarted) -> None:
        self._display.marks["call"] = event.call_id
        self._detail = event.detail
        block = code_block(event.detail, event.language) if event.detail else ""
        if event.name in _SAVED_IN_FULL and block:
            self._add(block, event.detail)
        else:  # A diff quotes a file, and memory is private: neither is saved in the notebook.
            self._passing = block
            self._add(f"**{escape(event.title)}**", event.title)

    def _show_aside(self, aside: events.Aside) -> None:
        display = self._asides.setdefault(aside.key, _Display())
        display.blocks = [(f"*{escape(aside.text)}*", aside.text)]
        display.draw()

    def _add(self, markdown: str, text: str) -> None:
        if markdown:
            self._display.blocks.append((markdown, text))
        self._redraw()

    def _redraw(self) -> None:
        tail = [self._folded_thinking(), safe_markdown(self._text), self._passing]
        self._display.draw("\n\n".join(filter(None, tail)))
        self._drawn_at = time.monotonic()

    def _folded_thinking(self) -> str:
        if not self._thinking:
            return ""
        label = (
            f"Thinking… {time.monotonic() - self._thinking_since:.0f} s"
            if self._thinking_since
            else "Thinking"
        )
        return f"<details><summary>{label}</summary>{entities(self._thinking[-_THINKING_SHOWN:])}</details>"


def _progress(progress: events.Progress) -> str:
    label = f"*{escape(progress.label)}*"
    if progress.fraction is None:
        return label
    filled = round(progress.fraction * _BAR_WIDTH)
    return f"`{'█' * filled}{'░' * (_BAR_WIDTH - filled)}` {progress.fraction:.0%} {label}"


def _publish(output: events.Output) -> None:
    if output["output_type"] == "stream":
        getattr(sys, output["name"]).write(output["text"])
    elif output["output_type"] == "error":
        # As text, since the agent may yet recover, and an error output would mark the cell as failed.
        sys.stderr.write("\n".join(output["traceback"]) + "\n")
    else:
        publish_display_data(output["data"], output["metadata"])
