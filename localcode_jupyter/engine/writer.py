"""Choosing a reply's tokens: how each part is sampled, when thinking ends, and what a call may hold."""

import codecs
from dataclasses import dataclass

import numpy as np

from localcode_jupyter.conversation import AssistantMessage
from localcode_jupyter.engine.chat.prompt import Prompt, Prompter
from localcode_jupyter.engine.chat.reader import Delta, ReplyReader
from localcode_jupyter.engine.chat.template import Chat
from localcode_jupyter.engine.llama.grammar import Grammar
from localcode_jupyter.engine.sampling import Logits, Sampling, choose

LEAST_CAP_TO_WRAP_UP = 128
"""Under a lower cap, the sentence that ends a thought would take too much of the answer's room."""


@dataclass(frozen=True)
class Style:
    answer: Sampling
    thinking_cap: int
    seed: int
    must_call: bool = False


class Writer:
    def __init__(self, prompter: Prompter, chat: Chat, prompt: Prompt, style: Style) -> None:
        self.tokens: list[int] = []
        self.thinking_tokens = 0
        self._prompter = prompter
        self._dialect = prompter.dialect
        self._vocabulary = prompter.vocabulary
        self._tools = chat.tools
        self._style = style
        self._reader = ReplyReader(self._dialect, chat.tools, prompt.text)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._grammar: Grammar | None = None
        wrap_up = self._dialect.wrap_up if style.thinking_cap >= LEAST_CAP_TO_WRAP_UP else ""
        self._thinking_end = wrap_up + self._dialect.thinking_ends[0]

    @property
    def thinking(self) -> bool:
        return self._reader.part == "thinking"

    @property
    def calling(self) -> bool:
        return self._reader.part == "calls"

    def choose(self, logits: Logits) -> int:
        sampling = self._dialect.sampled if self.thinking else self._style.answer
        # Each place has its own chances, so that drafting, pausing and resuming change nothing.
        chance = np.random.default_rng([self._style.seed, len(self.tokens)])
        token = choose(logits, sampling, chance)
        if self._grammar and not self._grammar.allows(token):
            return choose(self._grammar.restrict(logits), sampling, chance)
        return token

    def forced(self, *, answer_now: bool) -> list[int]:
        """Tokens that must come next, whatever the model would choose."""
        if self.thinking:
            if not answer_now and self.thinking_tokens < self._style.thinking_cap:
                return []
            end, self._thinking_end = self._thinking_end, self._dialect.thinking_ends[-1]
            return self._vocabulary.tokenise(end)
        if self._style.must_call and self._reader.part in self._dialect.calls_start_in:
            return self._vocabulary.tokenise(self._dialect.calls.opener)
        return []

    def add(self, token: int) -> list[Delta]:
        was = self._reader.part
        self.tokens.append(token)
        self.thinking_tokens += was == "thinking"
        deltas = self._reader.feed(self._decoder.decode(self._vocabulary.piece(token)))
        if self._grammar and not self._grammar.accept(token):
            self._grammar = None
        elif self.calling and was != "calls":
            self._grammar = self._begin_grammar()
        return deltas

    def flush(self) -> list[Delta]:
        return self._reader.flush()

    def message(self) -> AssistantMessage:
        return self._reader.message()

    def _begin_grammar(self) -> Grammar | None:
        grammar = Grammar(
            self._vocabulary, self._dialect.calls.grammar(self._tools), self._prompter.stop_tokens
        )
        return (
            grammar if all(map(grammar.accept, self._vocabulary.tokenise(self._reader.calls_text))) else None
        )
