"""The model's one live context, moved from conversation to conversation without reading anything twice."""

import time
from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from localcode_jupyter.engine.cache import Blob, ContextCache, Kind, Prefix, Slice
from localcode_jupyter.engine.llama.memory import Memory
from localcode_jupyter.engine.tokens import shared_length

WORTH_SAVING = 32
"""Fewer tokens than this are read again about as fast as they are saved on the way out."""
HELD_CHECKPOINTS = 4


@dataclass(frozen=True)
class _Checkpoint:
    place: int
    data: Blob
    lasting: bool
    """It goes into the cache. They are large, so only one of a turn's does."""


class Context:
    def __init__(self, name: str, memory: Memory) -> None:
        self.memory = memory
        self.cache: ContextCache | None = None
        """Where what is in memory belongs, or None if it is not worth saving."""
        self._name = name
        self._checkpoints: OrderedDict[bytes, _Checkpoint] = OrderedDict()

    def prefix(self, tokens: Sequence[int]) -> Prefix:
        return Prefix(self._name, self.memory.identity, tokens)

    def seek(self, tokens: Sequence[int], cache: ContextCache) -> None:
        """Hold as much of the start of `tokens` as can be had without reading."""
        if len(self.memory.tokens) - shared_length(self.memory.tokens, tokens) >= WORTH_SAVING:
            self._put_away()
        self.cache = cache
        if not self._restore(tokens, cache):
            self.memory.clear()

    def vacate(self) -> None:
        """Empty memory for work that is not worth saving."""
        self._put_away()
        self.cache = None
        self.memory.clear()

    def checkpoint(self, *, lasting: bool = False) -> None:
        """Let a hybrid come back to this place."""
        place = len(self.memory.tokens)
        if self.memory.rewinds or not place:
            return
        key = self.prefix(self.memory.tokens).key(place)
        held = self._checkpoints.pop(key, None) or _Checkpoint(
            place, self.memory.export_checkpoint(), lasting
        )
        self._checkpoints[key] = replace(held, lasting=lasting or held.lasting)
        while len(self._checkpoints) > HELD_CHECKPOINTS:
            self._checkpoints.popitem(last=False)

    def save(self, *, to_the_end: bool = False) -> Iterator[None]:
        """Write what the cache lacks, pausing after each piece. Memory must not change in between.

        `to_the_end` lets a hybrid go on from its very last token, should the host not live to see it.
        """
        if self.cache is None or not self.memory.tokens:
            return
        cache, tokens, began = self.cache, self.memory.tokens, time.time()
        saved = _reach(cache.slices(self.prefix(tokens)))
        for start in range(saved, len(tokens), self.memory.slice_size):
            end = min(start + self.memory.slice_size, len(tokens))
            data = self.memory.export_slice(start, end)
            if not cache.write("slice", self.prefix(tokens[:end]), start, data, spare_after=began):
                break
            yield
        yield from self._save_checkpoints(cache, began, to_the_end)
        cache.slices(self.prefix(tokens))  # Marks them as used together.

    def save_now(self, *, to_the_end: bool = False) -> None:
        deque(self.save(to_the_end=to_the_end), maxlen=0)

    def _put_away(self) -> None:
        if self.cache:
            self.save_now()
            self.checkpoint()

    def _save_checkpoints(self, cache: ContextCache, began: float, to_the_end: bool) -> Iterator[None]:
        if self.memory.rewinds:
            return
        if to_the_end:
            self.checkpoint()
        tokens = self.memory.tokens
        saved = cache.checkpoints(self.prefix(tokens))
        for place, held in self._held_within(tokens).items():
            if not (held.lasting or (to_the_end and place == len(tokens))):
                continue
            prefix = self.prefix(tokens[:place])
            kind: Kind = "checkpoint" if held.lasting else "passing checkpoint"
            if place in saved or cache.write(kind, prefix, place, held.data, spare_after=began):
                self._checkpoints.move_to_end(prefix.key(place), last=False)  # It can be spared first.
            yield

    def _restore(self, tokens: Sequence[int], cache: ContextCache) -> bool:
        memory = self.memory
        shared = shared_length(memory.tokens, tokens)
        slices = cache.slices(self.prefix(tokens))
        reachable = tokens[: max(shared, _reach(slices))]
        if memory.rewinds:
            return self._assemble(reachable, slices, cache)
        held, saved = self._held_within(reachable), cache.checkpoints(self.prefix(reachable))
        place = max([0, *held, *saved])
        if shared == len(memory.tokens) >= place:
            return True
        if not self._assemble(tokens[:place], slices, cache):
            return False
        if place:
            data = held[place].data if place in held else cache.read(saved[place])
            if data is None or not memory.import_checkpoint(data):
                return False
            self.checkpoint()
        return True

    def _assemble(self, tokens: Sequence[int], slices: list[Slice], cache: ContextCache) -> bool:
        """Make memory hold the slices of exactly `tokens`."""
        shared = shared_length(self.memory.tokens, tokens)
        missing = (piece for piece in slices if max(piece.start, shared) < min(piece.end, len(tokens)))
        for piece in missing:
            self.memory.cut(piece.start)
            data = cache.read(piece.id)
            if data is None or not self.memory.import_slice(data, piece.tokens):
                return False
        self.memory.cut(len(tokens))
        return True

    def _held_within(self, tokens: Sequence[int]) -> dict[int, _Checkpoint]:
        prefix = self.prefix(tokens)
        return {
            held.place: held
            for key, held in self._checkpoints.items()
            if key == prefix.key(held.place) and held.place <= len(tokens)
        }


def _reach(slices: list[Slice]) -> int:
    return slices[-1].end if slices else 0
