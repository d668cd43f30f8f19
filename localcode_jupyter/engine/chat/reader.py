"""Sorting a reply's text into thinking, answer and tool calls, as it arrives in pieces of any size."""

from collections.abc import Sequence

from localcode_jupyter.conversation import AssistantMessage, ToolSpec
from localcode_jupyter.engine.chat.dialects import Dialect, Part
from localcode_jupyter.events import TextDelta, ThinkingDelta

type Delta = TextDelta | ThinkingDelta


class ReplyReader:
    def __init__(self, dialect: Dialect, tools: Sequence[ToolSpec], prompt: str) -> None:
        """Many templates open the thinking themselves, at the end of the `prompt`."""
        self._dialect = dialect
        self._tools = tools
        self._unread = ""
        self._written: dict[Part, str] = {"header": "", "thinking": "", "text": "", "calls": ""}
        self._blank = ""
        opened = prompt[-100:].rstrip().endswith(dialect.thinking_start)
        self.part: Part = "thinking" if opened else dialect.first_part

    @property
    def calls_text(self) -> str:
        return self._written["calls"]

    def feed(self, text: str) -> list[Delta]:
        self._unread += text
        deltas: list[Delta] = []
        while found := self._next_marker():
            position, marker, part = found
            deltas += self._take(position)
            if part != "calls":
                self._unread = self._unread[len(marker) :]
            self.part, self._blank = part, "\n\n"
        return deltas + self._take(len(self._unread) - self._undecided())

    def flush(self) -> list[Delta]:
        return self._take(len(self._unread))

    def message(self) -> AssistantMessage:
        calls = tuple(self._dialect.calls.parse(self.calls_text, self._tools))
        return AssistantMessage(self._written["text"], self._written["thinking"], calls)

    def _markers(self) -> dict[str, Part]:
        markers = dict(self._dialect.switches.get(self.part, {}))
        if self._tools and self.part in self._dialect.calls_start_in:
            markers[self._dialect.calls.opener] = "calls"
        if self.part == "text" and not self._written["text"]:
            markers[self._dialect.thinking_start] = "thinking"
        return markers

    def _next_marker(self) -> tuple[int, str, Part] | None:
        found = ((self._find(marker, part), marker, part) for marker, part in self._markers().items())
        return min((each for each in found if each[0] >= 0), default=None)

    def _find(self, marker: str, part: Part) -> int:
        position = self._unread.find(marker)
        if self.part == "text" and part == "thinking":
            return -1 if self._unread[: max(position, 0)].strip() else position
        while part == "calls" and position >= 0 and self._letter_before(position) == "`":  # It is quoted.
            position = self._unread.find(marker, position + 1)
        return position

    def _letter_before(self, position: int) -> str:
        return (self._unread[:position] or self._blank or self._written[self.part])[-1:]

    def _undecided(self) -> int:
        """How much of the unread text may yet turn out to be the start of a marker."""
        starts = (marker[:size] for marker in self._markers() for size in range(1, len(marker)))
        return max((len(start) for start in starts if self._unread.endswith(start)), default=0)

    def _take(self, size: int) -> list[Delta]:
        text, self._unread = self._unread[:size], self._unread[size:]
        if self.part in ("header", "calls"):
            self._written[self.part] += text
            return []
        text = self._blank + text if self._written[self.part] else text.lstrip()
        # Blank lines before a marker only frame it. Where none can follow, they need not wait.
        shown = text.rstrip() if self._tools or self.part == "thinking" else text
        self._blank = text[len(shown) :]
        self._written[self.part] += shown
        return [ThinkingDelta(shown) if self.part == "thinking" else TextDelta(shown)] if shown else []
