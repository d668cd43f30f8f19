"""From a conversation to the tokens that the model reads."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from localcode_jupyter.conversation import AssistantMessage, ToolSpec, UserMessage
from localcode_jupyter.engine.chat.reader import ReplyReader
from localcode_jupyter.engine.chat.template import Chat, ChatTemplate
from localcode_jupyter.engine.tokens import pack, shared_length, unpack
lazy from localcode_jupyter.engine.llama.vocabulary import Vocabulary

# Unicode keeps these two for a program's own use.
BREAK = "\ufdd0"
"""No token spans it. Put inside a marker that outside text spells, it keeps that marker text."""
CURSOR = "\ufdd1"
"""Where the known part of an unfinished conversation ends."""


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: list[int]


@dataclass(frozen=True)
class Landmarks:
    """Places in a prompt, in tokens, that a model which cannot rewind will want to go back to."""

    before_message: int = 0
    """Where the user's last message begins. The same cell run again, or a new thread, goes on from here."""
    after_message: int = 0
    """Where it ends. Some templates render what follows differently once the turn is over."""


class Prompter:
    def __init__(self, vocabulary: Vocabulary, template_source: str) -> None:
        self.vocabulary = vocabulary
        self.template = ChatTemplate(template_source, vocabulary.bos_text, vocabulary.eos_text)
        self.dialect = self.template.dialect
        in_template = {text for text in vocabulary.added if text.strip() and text in self.template.source}
        self._markers = {text for text in (*vocabulary.control, *in_template) if len(text) > 1}
        self._marker_sizes = {len(marker) for marker in self._markers}
        self._marker_starts = _any_of({marker[:2] for marker in self._markers}, "(?={})")
        named = vocabulary.control | vocabulary.added
        stops = vocabulary.endings | {text: named[text] for text in self.dialect.stops if text in named}
        self.stop_tokens = frozenset(stops.values())
        self._stop = _any_of({*stops, *self.dialect.stops})
        # Pieces that begin with a control token tokenise alone as they do together, so each is done once.
        self._seams = _any_of(stops.keys() & vocabulary.control.keys(), f"{BREAK}|(?={{}})")
        self._tokenise = lru_cache(maxsize=4096)(vocabulary.tokenise)

    def prompt(self, chat: Chat, *, close_thinking: bool = False) -> Prompt:
        text = self._render(chat)
        if close_thinking and ReplyReader(self.dialect, (), text).part == "thinking":
            text += self.dialect.thinking_ends[0]
        return Prompt(text, self._encode(text, chat))

    def known_start(self, chat: Chat) -> list[int]:
        """The tokens up to the end of the last message, which is the user's and may still grow."""
        variables = self._guarded(self.template.variables(chat))
        variables["messages"][-1]["content"] += CURSOR
        return self._encode(self.template.render(variables).partition(CURSOR)[0], chat)

    def landmarks(self, chat: Chat, tokens: Sequence[int]) -> Landmarks:
        asked = [index for index, message in enumerate(chat.messages) if isinstance(message, UserMessage)]
        if not asked:
            return Landmarks(len(tokens))
        history, message = chat.messages[: asked[-1]], chat.messages[asked[-1]]
        starts = (replace(chat, messages=[*history, last]) for last in (UserMessage(""), message))
        return Landmarks(*(shared_length(self.known_start(start), tokens) for start in starts))

    def note(self, prompt: Prompt, reply: Sequence[int]) -> str:
        """Lets later prompts hold the reply's very tokens: its text might tokenise in another way."""
        return f"{self.vocabulary.identity}:{len(prompt.text)}:{base64.b64encode(pack(reply)).decode()}"

    def plain_tokens(self, text: str) -> list[int]:
        return self._encode_text(self._guarded(text))

    def _render(self, chat: Chat) -> str:
        return self.template.render(self._guarded(self.template.variables(chat)))

    def _guarded(self, value: Any) -> Any:
        match value:
            case str():
                text = value.replace(CURSOR, "")
                spelled = (found.start() for found in self._marker_starts.finditer(text))
                cuts = [start + 1 for start in spelled if self._is_marker_at(text, start)]
                return BREAK.join(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))
            case dict():
                return {self._guarded(key): self._guarded(each) for key, each in value.items()}
            case list() | tuple():
                return list(map(self._guarded, value))
        return value

    def _is_marker_at(self, text: str, start: int) -> bool:
        return any(text[start : start + size] in self._markers for size in self._marker_sizes)

    def _encode(self, text: str, chat: Chat) -> list[int]:
        tokens: list[int] = []
        done = 0
        for start, exact in self._noted_replies(chat):
            stop = self._stop.search(text, start)
            if start >= done and stop and self._says_the_same(text, start, stop.start(), exact, chat.tools):
                tokens += self._encode_text(text[done:start]) + exact
                done = stop.start()
        tokens += self._encode_text(text[done:])
        first = self.vocabulary.first_tokens
        return tokens if tokens[: len(first)] == first else first + tokens

    def _encode_text(self, text: str) -> list[int]:
        return [token for piece in self._seams.split(text) if piece for token in self._tokenise(piece)]

    def _noted_replies(self, chat: Chat) -> Iterable[tuple[int, list[int]]]:
        for message in chat.messages:
            if isinstance(message, AssistantMessage) and message.state:
                try:
                    identity, start, packed = message.state.data.split(":")
                    noted = int(start), unpack(base64.b64decode(packed))
                except ValueError:
                    continue
                if identity == self.vocabulary.identity and max(noted[1], default=0) < self.vocabulary.size:
                    yield noted

    def _says_the_same(
        self, text: str, start: int, end: int, exact: list[int], tools: Sequence[ToolSpec]
    ) -> bool:
        """Not if the template has dropped the thinking since, or the agent has changed the reply."""
        before = text[max(start - 100, 0) : start]
        rendered, written = text[start:end], self.vocabulary.text(exact)
        return rendered == written or self._meaning(before, rendered, tools) == self._meaning(
            before, written, tools
        )

    def _meaning(self, before: str, reply: str, tools: Sequence[ToolSpec]) -> object:
        reader = ReplyReader(self.dialect, tools, before)
        reader.feed(reply.replace(BREAK, ""))
        reader.flush()
        message = reader.message()
        calls = [(call.name, call.parsed_arguments) for call in message.calls]
        return message.text.strip(), message.thinking, calls


def awaiting_user(chat: Chat) -> Chat:
    if chat.messages and isinstance(chat.messages[-1], UserMessage):
        return chat
    return replace(chat, messages=[*chat.messages, UserMessage("")])


def _any_of(texts: Iterable[str], form: str = "{}") -> re.Pattern[str]:
    return re.compile(form.format("|".join(map(re.escape, sorted(texts))) or "(?!)"))
