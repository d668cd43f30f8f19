"""Thinking and tool calls that a server left inside the reply's text."""

import json
import re
from collections.abc import Iterator, Sequence

from localcode_jupyter.conversation import ToolCall, ToolSpec
from localcode_jupyter.events import TextDelta, ThinkingDelta
from localcode_jupyter.text import parse_json
lazy from localcode_jupyter.engine.chat.dialects import QWEN  # It loads NumPy.

_OPEN, _CLOSE = "<think>", "</think>"
_CALL = re.compile(r"<tool_call>\s*(\{.*?\}|<function=.*?</function>)\s*</tool_call>\s*", re.DOTALL)


class InlineThinking:
    """Separates a leading `<think>` block from the answer, however the text is split."""

    def __init__(self) -> None:
        self._held = ""
        self._place = "start"

    def feed(self, text: str) -> Iterator[TextDelta | ThinkingDelta]:
        self._held += text
        if self._place == "start":
            start = self._held.lstrip()
            if start.startswith(_OPEN):
                self._held, self._place = start.removeprefix(_OPEN), "thinking"
            elif not _OPEN.startswith(start):
                self._place = "answer"
        if self._place == "thinking":
            yield from self._think()
        if self._place == "after thinking":
            self._held = self._held.lstrip()
            self._place = "answer" if self._held else self._place
        if self._place == "answer":
            yield from self.flush()

    def flush(self) -> Iterator[TextDelta | ThinkingDelta]:
        held, self._held = self._held, ""
        if held:
            yield ThinkingDelta(held) if self._place == "thinking" else TextDelta(held)

    def _think(self) -> Iterator[ThinkingDelta]:
        thought, closed, self._held = self._held.partition(_CLOSE)
        if closed:
            self._place = "after thinking"
        elif (tag := thought.rfind("<")) >= 0 and _CLOSE.startswith(thought[tag:]):
            thought, self._held = thought[:tag], thought[tag:]
        if thought:
            yield ThinkingDelta(thought)


def split_unopened_thinking(text: str) -> tuple[str, str]:
    """Thinking and answer, where the template wrote the opening tag into the prompt."""
    thinking, closed, answer = text.partition(f"\n{_CLOSE}\n")
    is_quoted = _OPEN in thinking or thinking.count("```") % 2
    return (thinking, answer.lstrip()) if closed and not is_quoted else ("", text)


def split_calls(text: str, tools: Sequence[ToolSpec]) -> tuple[str, tuple[ToolCall, ...]]:
    """The prose, and the calls that end it. A call that prose follows is an example, and stays text."""
    prose, tag, rest = text.partition("<tool_call>")
    if not tag or _CALL.sub("", tag + rest):
        return text, ()
    try:
        calls = tuple(_read_call(found, tools) for found in _CALL.finditer(tag + rest))
    except ValueError:
        return text, ()
    names = [tool.name for tool in tools]
    return (prose.rstrip(), calls) if all(call.name in names for call in calls) else (text, ())


def _read_call(found: re.Match[str], tools: Sequence[ToolSpec]) -> ToolCall:
    if found[1].startswith("{"):
        call = parse_json(found[1])
        return ToolCall(call.get("name"), json.dumps(call.get("arguments", {}), ensure_ascii=False))
    (tagged,) = QWEN.calls.parse(found[0], tools)
    return tagged
