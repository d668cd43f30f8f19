"""The work that the host queues. A job runs in short steps, and may lose the context between any two."""

import random
import time
from collections.abc import Callable, Generator, Sequence
from enum import IntEnum

from localcode_jupyter.engine.cache import ContextCache
from localcode_jupyter.engine.chat.prompt import Landmarks, awaiting_user
from localcode_jupyter.engine.courtesy import Courtesy
from localcode_jupyter.engine.llama.memory import Memory
from localcode_jupyter.engine.loading import LoadedModel, ModelFile
from localcode_jupyter.engine.request import HostRequest
from localcode_jupyter.engine.speed import SpeedPoint, Work
from localcode_jupyter.events import Progress

type Steps = Generator[None]

SHORT_BATCH = 16
"""Up to this many tokens, a batch is over too soon to be worth interrupting or timing as reading."""


class Priority(IntEnum):
    REQUEST = 0
    BACKGROUND = 1
    READ_AHEAD = 2


class Job:
    """With nothing added, it only loads the model and describes it."""

    priority = Priority.REQUEST

    def __init__(self, file: ModelFile, thread: str = "") -> None:
        self.file = file
        self.thread = thread
        self.send: Callable[[object], None] = lambda event: None
        """Gets the job's events, then a `ModelError` if it fails, and last of all None."""
        self.cancelled = False
        self.outranked = False
        """More urgent work is waiting, so even a batch that is under way should be dropped."""
        self.continued = False
        """The request that it was reading ahead for has come, and needs the batch that is under way."""
        self.displaced = True
        """The context may hold another job's tokens."""
        self.overhead = 0.0
        """Seconds that it last took to get the context back."""

    @property
    def catching_up(self) -> bool:
        """It is reading again what it lost when it was displaced."""
        return False

    def steps(self, model: LoadedModel) -> Steps:
        self.send(model.description)
        yield from ()

    def _interrupted(self) -> bool:
        return self.cancelled or self.outranked


class ReadingJob(Job):
    def __init__(self, file: ModelFile, request: HostRequest, cache: ContextCache) -> None:
        super().__init__(file, request.localcode.thread)
        self.request = request
        self.chat = request.chat()
        self.cache = cache
        self.work = Work()
        self._landmarks = Landmarks()
        self._furthest = 0
        self._behind = False

    @property
    def catching_up(self) -> bool:
        return self._behind

    def _take_context(self, model: LoadedModel, tokens: Sequence[int]) -> None:
        if self.displaced:
            began = time.monotonic()
            model.context.seek(tokens, self.cache)
            self.displaced, self.overhead = False, time.monotonic() - began
            self._note_place(model)

    def _next_batch(self, memory: Memory, tokens: Sequence[int], size: int) -> Sequence[int]:
        start = len(memory.tokens)
        marks = (self._landmarks.before_message, self._landmarks.after_message)
        return tokens[start : min([start + size, *(mark for mark in marks if mark > start)])]

    def _note_place(self, model: LoadedModel) -> None:
        place = len(model.memory.tokens)
        self._behind, self._furthest = place < self._furthest, max(place, self._furthest)
        if place in (self._landmarks.before_message, self._landmarks.after_message):
            model.context.checkpoint(lasting=place == self._landmarks.before_message)


class ReadAhead(ReadingJob):
    """Reads the known start of the next prompt, with processor time that nobody else wants."""

    priority = Priority.READ_AHEAD
    BATCH = 64
    """Small, since a batch that has to give way is lost."""

    def steps(self, model: LoadedModel) -> Steps:
        memory = model.memory
        self._courtesy = Courtesy(self.request.localcode.client_pid)
        chat = awaiting_user(self.chat)
        tokens = model.prompter.known_start(chat)[: model.description.input_room]
        if not memory.rewinds:
            self._landmarks = Landmarks(model.prompter.landmarks(chat, tokens).before_message)
        while True:
            self._take_context(model, tokens)
            batch = self._next_batch(memory, tokens, memory.batch_size if memory.on_gpu else self.BATCH)
            if not batch:
                return
            memory.read(batch, 0, self._give_way)
            self._note_place(model)
            yield

    def _give_way(self) -> bool:
        """llama.cpp asks this between any two operations, so waiting here pauses it and loses nothing."""
        self._courtesy.pause_while_busy(self._interrupted)
        return self._interrupted() and not self.continued


class TimeModel(Job):
    """Times reading and writing at growing context lengths, for as long as a user will wait."""

    PATIENCE = 90
    WRITTEN = 8

    @property
    def catching_up(self) -> bool:
        return True  # It saves nothing, so it would have to start again: others wait for it.

    def steps(self, model: LoadedModel) -> Steps:
        model.context.vacate()
        spent, length = 0.0, 256
        while length <= model.memory.window and 2 * spent < self.PATIENCE:
            work = yield from self._fill(model, length)
            rates = work.read_tokens / work.read_seconds, work.written_tokens / work.written_seconds
            self.send(SpeedPoint(length, *rates))
            spent, length = spent + work.read_seconds + work.written_seconds, 2 * length

    def _fill(self, model: LoadedModel, length: int) -> Generator[None, None, Work]:
        """The last few tokens go in one at a time, as in a reply."""
        memory, work = model.memory, Work()
        while (missing := length - len(memory.tokens)) > 0:
            self.send(Progress(f"Timing the model at {length:,} tokens", len(memory.tokens) / length))
            size = min(max(missing - self.WRITTEN, 1), memory.batch_size)
            batch, began = random.choices(range(model.prompter.vocabulary.size), k=size), time.perf_counter()
            if memory.read(batch, 1, self._interrupted if size > 1 else None):
                memory.logits(-1)  # A GPU is only waited for here.
            work.add(size, time.perf_counter() - began, reading=size > 1)
            yield
        return work
