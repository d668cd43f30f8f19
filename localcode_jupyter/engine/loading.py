"""Loading a model, with as long a context as the free memory allows."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.conversation import Model
from localcode_jupyter.engine.chat.prompt import Prompter
from localcode_jupyter.engine.context import HELD_CHECKPOINTS, Context
from localcode_jupyter.engine.llama.memory import Memory, NoRoom
from localcode_jupyter.engine.llama.weights import Weights, has_gpu
from localcode_jupyter.engine.models.machine import available_memory
from localcode_jupyter.engine.models.sources import shard_paths, size_text
from localcode_jupyter.engine.speed import model_name
from localcode_jupyter.errors import ModelError

GPU_LAYERS = (-1, 48, 32, 24, 16, 8)
"""All of them or, where they and a context do not fit, as many as do."""
WINDOWS = (131_072, 65_536, 32_768, 16_384, 8_192)
"""Few and far apart: a window that followed free memory closely would keep changing what prompts hold."""
LONGEST_WITHOUT_GPU = 65_536
CONTEXT_SHARE = 0.4
"""Of the memory that the weights leave. The rest is for the user's data."""
LONGEST_REPLY_ROOM = 16_384


@dataclass(frozen=True)
class ModelFile:
    path: Path
    size: int
    changed: int
    window: int | None
    """The context window, if the user chose one."""

    @classmethod
    def at(cls, path: Path, window: int | None) -> ModelFile:
        try:
            shards = [shard.stat() for shard in shard_paths(path)]
        except OSError as error:
            cure = "Put it back, or choose another model with /model"
            raise ModelError(f"Could not read {error.filename}: {error.strerror}. {cure}.") from error
        return cls(
            path, sum(each.st_size for each in shards), max(each.st_mtime_ns for each in shards), window
        )


class LoadedModel:
    def __init__(self, file: ModelFile, report: Callable[[float], None]) -> None:
        self.file = file
        for layers in GPU_LAYERS if has_gpu() else ():
            with suppress(ModelError):
                self._load(report, layers)
                return
        self._load(report, gpu_layers=0)

    def close(self) -> None:
        self._resources.close()

    def _load(self, report: Callable[[float], None], gpu_layers: int) -> None:
        file = self.file
        name, spare = model_name(file.path), available_memory() - file.size
        if spare < 0 and not (file.window or gpu_layers):
            raise ModelError(
                f"There is too little memory for {name}: it takes {size_text(file.size)}, and "
                f"{size_text(spare + file.size)} is free. Close other programs, choose a smaller model with "
                "/model, or set /config context_window to load it all the same."
            )
        with ExitStack() as resources:
            weights = resources.enter_context(closing(Weights(file.path, report, gpu_layers)))
            self.prompter = Prompter(weights.vocabulary, weights.template)
            self.memory = resources.enter_context(closing(_memory_for(weights, file.window, spare)))
            self._resources = resources.pop_all()
        window = self.memory.window
        self.context = Context(name, self.memory)
        reply_room = min(window // 4, LONGEST_REPLY_ROOM)
        self.description = Model(name, window, reply_room, calls_tools=self.prompter.dialect.knows_tools)


def _memory_for(weights: Weights, asked: int | None, spare: int) -> Memory:
    token_size, state_size = _measure(weights)
    budget = spare * CONTEXT_SHARE - state_size * HELD_CHECKPOINTS
    # To take back a wrong draft a hybrid keeps its state after each token of it, for two sequences.
    rollback = next((size for size in (7, 3) if 2 * (size + 1) * state_size < budget / 3), 0)
    budget -= 2 * (rollback + 1) * state_size
    if asked and asked * token_size > max(spare, available_memory()) and not weights.on_gpu:
        raise NoRoom(asked)
    longest = min(budget / token_size, WINDOWS[0] if weights.on_gpu else LONGEST_WITHOUT_GPU)
    fitting = [window for window in WINDOWS if window <= longest] or [WINDOWS[-1]]
    *longer, shortest = dict.fromkeys(
        min(each, weights.trained_window) for each in ([asked] if asked else fitting)
    )
    for window in longer:
        try:
            return Memory(weights, window, rollback)
        except NoRoom:
            continue  # A GPU has less than the machine.
    return Memory(weights, shortest, rollback)


def _measure(weights: Weights) -> tuple[int, int]:
    """The bytes of one token's memory, and of a hybrid's state. No formula holds for every architecture."""
    with closing(Memory(weights, window=256)) as memory:
        memory.read([0])
        state_size = 0 if weights.rewinds else len(memory.export_checkpoint())
        attention_scores = 4 * weights.heads * memory.batch_size
        return (len(memory.export_slice(0, 1)) or 100_000) + attention_scores, state_size
