"""A turn's events, as items on the panel's screen."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from localcode_jupyter import events
from localcode_jupyter.conversation import AssistantMessage
from localcode_jupyter.kernel.panel.html import StreamedMarkdown
from localcode_jupyter.kernel.panel.items import Card, Markdown, Remark, Thinking
from localcode_jupyter.kernel.panel.screen import Screen
from localcode_jupyter.markup import DOLLAR, visible
from localcode_jupyter.providers.replies import THINKING, status_after


class Renderer:
    def __init__(self, screen: Screen, open_file: Callable[[Path], None]) -> None:
        self.card: Card | None = None
        """The tool call that is under way."""
        self._screen = screen
        self._open_file = open_file
        self._thinking: Thinking | None = None
        self._reply: Markdown | None = None
        self._asides: dict[str, Remark] = {}

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.Aside):
            return self._aside(event)
        status = status_after(event)
        self._screen.set(progress=status and asdict(status))
        if status != THINKING:  # A tool call may follow a thought with no text in between.
            self._close_thinking()
        match event:
            case events.Progress() if status == THINKING and self._thinking:
                self._think("")  # The time goes on while a service is silent.
            case events.ThinkingDelta(text):
                self._think(text)
            case events.TextDelta(text):
                self._write(text)
            case events.Retracted():
                self._retract()
            case events.Replied(message):
                self._settle(message)
            case events.ToolStarted() | events.ToolOutput() | events.ToolFinished():
                self._tool(event)
            case _:
                self._tell(event)
        return None

    def end(self) -> None:
        """Nothing is left spinning by a turn that was cut off."""
        self._close_thinking()
        if card := self.card:
            with self._screen.changing(card):
                card.state = "failed"
        self.card = self._thinking = self._reply = None
        self._screen.set(progress=None)

    def _tell(self, event: events.Event) -> None:
        match event:
            case events.Notice(text):
                self._screen.add(Remark("notice", text))
            case events.Report(markdown):
                self._screen.add(Markdown("report", markdown.replace(DOLLAR, "&#36;")))
            case events.Shown(output):
                self._screen.add(Card("report", outputs=[output]))
            case events.OpenFile(path):
                self._open_file(path)

    def _think(self, text: str) -> None:
        thinking = self._thinking = self._thinking or Thinking("thinking")
        with self._screen.changing(thinking):
            thinking.add(text)
        self._screen.set(thinking=True)

    def _close_thinking(self) -> None:
        if (thinking := self._thinking) and thinking.state == "running":
            with self._screen.changing(thinking):
                thinking.close()
        self._screen.set(thinking=False)

    def _write(self, text: str) -> None:
        reply = self._reply = self._reply or Markdown("reply")
        with self._screen.changing(reply):
            reply.streamed = reply.streamed or StreamedMarkdown()
            reply.streamed.feed(text)

    def _retract(self) -> None:
        if thinking := self._thinking:
            with self._screen.changing(thinking):
                thinking.text = thinking.title = thinking.state = ""
        self._settle(AssistantMessage())

    def _settle(self, message: AssistantMessage) -> None:
        if self._reply or message.text.strip():
            reply = self._reply or Markdown("reply")
            with self._screen.changing(reply):
                reply.text, reply.streamed = message.text, None
        self._thinking = self._reply = None

    def _tool(self, event: events.ToolStarted | events.ToolOutput | events.ToolFinished) -> None:
        if isinstance(event, events.ToolStarted):
            self.card = Card("tool", event.detail, title=visible(event.title), language=event.language)
            self.card.state, self.card.open = "running", bool(event.detail)
        if not (card := self.card):
            return
        with self._screen.changing(card):
            if isinstance(event, events.ToolOutput):
                card.add(event.output)
                card.open = True
            elif isinstance(event, events.ToolFinished):
                card.finish(event.result, event.remark)
                self.card = None

    def _aside(self, aside: events.Aside) -> None:
        item = self._asides.setdefault(aside.key, Remark("notice"))
        with self._screen.changing(item):
            item.text = aside.text
