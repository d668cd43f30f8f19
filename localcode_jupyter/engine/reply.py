"""The job that answers a request."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from localcode_jupyter.conversation import AssistantMessage, Usage
from localcode_jupyter.engine.cache import ContextCache
from localcode_jupyter.engine.chat.dialects import Dialect
from localcode_jupyter.engine.chat.prompt import Prompt
from localcode_jupyter.engine.chat.reader import Delta
from localcode_jupyter.engine.drafting import Drafter
from localcode_jupyter.engine.jobs import SHORT_BATCH, Priority, ReadingJob, Steps
from localcode_jupyter.engine.loading import LoadedModel, ModelFile
from localcode_jupyter.engine.request import HostRequest
from localcode_jupyter.engine.sampling import Sampling
from localcode_jupyter.engine.speed import record_work
from localcode_jupyter.engine.tokens import pack
from localcode_jupyter.engine.writer import Style, Writer
from localcode_jupyter.errors import ContextOverflow
from localcode_jupyter.events import Progress

THINKING_CAPS = {"low": 256, "medium": 1024, "high": 2048}
"""How Reasoning Effort reaches a model that has no control of its own."""
LEAST_REPLY = 64
ANSWER_ROOM = 2048
"""Thinking leaves this many tokens for the answer, or half of the room if that is less."""
REPLY_SAVE_SECONDS = 1
CONTEXT_SAVE_SECONDS = 120


@dataclass(frozen=True)
class Finished:
    message: AssistantMessage
    usage: Usage
    thinking_tokens: int
    note: str


class Reply(ReadingJob):
    def __init__(self, file: ModelFile, request: HostRequest, cache: ContextCache) -> None:
        super().__init__(file, request, cache)
        self.priority = Priority.BACKGROUND if request.localcode.background else Priority.REQUEST
        self.answer_now = False
        self._tokens: list[int] = []
        """The prompt and the reply so far. The last is never in memory yet: reading it gives the next."""
        self._ended = False

    def steps(self, model: LoadedModel) -> Steps:
        prompt = self._begin(model)
        self._take_context(model, self._tokens[:-1])
        self._cached = min(len(model.memory.tokens), len(prompt.tokens))
        try:
            while not self._ended and len(self._writer.tokens) < self._limit:
                self._take_context(model, self._tokens[:-1])
                self._step(model)
                self._save_now_and_then(model, prompt)
                if not self._ended:
                    yield
            self._finish(model, prompt)
        finally:
            self._save_reply(model, prompt)
            record_work(self.file.path, self.work)
            if self.priority == Priority.BACKGROUND and not self.displaced:
                model.context.cache = None

    def _begin(self, model: LoadedModel) -> Prompt:
        budget = 0 if self.priority == Priority.BACKGROUND else self.request.thinking_budget
        prompt = model.prompter.prompt(self.chat, close_thinking=budget == 0)
        room = model.memory.window - len(prompt.tokens)
        if room < LEAST_REPLY:
            raise ContextOverflow(
                f"{len(prompt.tokens):,} tokens do not fit its window of {model.memory.window:,}"
            )
        self._limit = min(room, self.request.max_output_tokens or room)
        self._writer = Writer(model.prompter, self.chat, prompt, self._style(model.prompter.dialect, budget))
        self._tokens = list(prompt.tokens)
        self._drafter = Drafter(prompt.tokens)
        self._reply_saved = self._context_saved = time.monotonic()
        if not model.memory.rewinds:
            self._landmarks = model.prompter.landmarks(self.chat, prompt.tokens[:-1])
        if self.request.localcode.resume:
            self._add(self.cache.reply(model.context.prefix(prompt.tokens)))
        if not (self._writer.tokens or self._writer.thinking):
            self._add(model.prompter.plain_tokens(self.request.localcode.opening))
        self._add_forced(answer_now=False)
        return prompt

    def _style(self, dialect: Dialect, budget: int) -> Style:
        request = self.request
        caps = [budget, self._limit - min(ANSWER_ROOM, self._limit // 2)]
        if not dialect.efforts:
            caps.append(THINKING_CAPS.get(self.chat.effort, budget))
        answer = dialect.sampled if request.localcode.attitude == "creative" else dialect.deterministic
        if request.temperature is not None:
            answer = Sampling(request.temperature, request.top_p or 1.0)
        seed = random.getrandbits(64) if request.seed is None else request.seed
        return Style(answer, min(caps), seed, request.must_call)

    def _step(self, model: LoadedModel) -> None:
        memory = model.memory
        unread = len(self._tokens) - len(memory.tokens)
        batch = self._next_batch(memory, self._tokens, memory.batch_size)
        written, began = len(self._writer.tokens), time.perf_counter()
        if unread == 1:
            self._write_with_draft(model, batch[0])
            self.work.add(len(self._writer.tokens) - written, time.perf_counter() - began, reading=False)
        elif len(batch) <= SHORT_BATCH:
            self._read(model, batch, unread)
        else:
            fraction = 1 - unread / max(len(self._tokens) - self._cached, unread)
            self.send(Progress("Reading the prompt", fraction))
            if self._read(model, batch, unread):
                self.work.add(len(batch), time.perf_counter() - began, reading=True)
        self._note_place(model)

    def _read(self, model: LoadedModel, batch: Sequence[int], unread: int) -> bool:
        is_last = len(batch) == unread
        done = model.memory.read(batch, int(is_last), self._interrupted if len(batch) > SHORT_BATCH else None)
        if done and is_last:
            self._write(model, -1)
        return done

    def _write_with_draft(self, model: LoadedModel, last: int) -> None:
        """Each token is chosen as with no draft. A right guess only means that it is read already."""
        memory = model.memory
        draft = self._drafter.draft(min(memory.longest_draft, self._limit - len(self._writer.tokens) - 1))
        start = len(memory.tokens)
        memory.read([last, *draft], len(draft) + 1)
        right = 0
        for guess in [*draft, None]:
            if self._write(model, right) != [guess]:
                break
            right += 1
        if not memory.rewind(start + right + 1):
            self.displaced = True

    def _write(self, model: LoadedModel, row: int) -> list[int]:
        token = self._writer.choose(model.memory.logits(row))
        if token not in model.prompter.stop_tokens:
            self._add([token])
            return [token, *self._add_forced(answer_now=self.answer_now)]
        if self._writer.thinking:  # The reply would have no answer.
            return self._add_forced(answer_now=True)
        self._ended = True
        return []

    def _add_forced(self, *, answer_now: bool) -> list[int]:
        added: list[int] = []
        while forced := self._writer.forced(answer_now=answer_now):
            self._add(forced)
            added += forced
        return added

    def _add(self, tokens: list[int]) -> None:
        was_calling = self._writer.calling
        self._tokens += tokens
        self._drafter.extend(tokens)
        self._show([*self._writer.add(token) for token in tokens])
        if self._writer.calling and not was_calling:
            self.send(Progress("Writing a tool call"))

    def _show(self, deltas: list[Delta]) -> None:
        for delta in deltas:
            self.send(delta)

    def _finish(self, model: LoadedModel, prompt: Prompt) -> None:
        writer = self._writer
        self._show(writer.flush())
        message = replace(writer.message(), truncated=not self._ended)
        usage = Usage(len(prompt.tokens), self._cached, len(writer.tokens))
        self.send(
            Finished(message, usage, writer.thinking_tokens, model.prompter.note(prompt, writer.tokens))
        )

    def _save_now_and_then(self, model: LoadedModel, prompt: Prompt) -> None:
        """For a host that is killed. All else is saved once the host has nothing to do."""
        if time.monotonic() - self._reply_saved > REPLY_SAVE_SECONDS:
            self._save_reply(model, prompt)
        if (
            time.monotonic() - self._context_saved > CONTEXT_SAVE_SECONDS
            and self.priority == Priority.REQUEST
        ):
            model.context.save_now(to_the_end=True)
            self._context_saved = time.monotonic()

    def _save_reply(self, model: LoadedModel, prompt: Prompt) -> None:
        self._reply_saved = time.monotonic()
        if self.priority == Priority.REQUEST:
            prefix, tokens = model.context.prefix(prompt.tokens), pack(self._writer.tokens)
            self.cache.write("reply", prefix, len(prompt.tokens), tokens, spare_after=time.time())
