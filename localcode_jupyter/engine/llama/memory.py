"""What the model has read, in llama.cpp: reading on, going back, and copying parts of it out and in."""

import ctypes
from collections.abc import Callable, Sequence

import llama_cpp
import numpy as np

from localcode_jupyter.engine.cache import Blob
from localcode_jupyter.engine.drafting import LONGEST_DRAFT
from localcode_jupyter.engine.llama.gpus import gpus
from localcode_jupyter.engine.llama.weights import Weights
from localcode_jupyter.engine.models.machine import usable_cores
from localcode_jupyter.engine.sampling import Logits
from localcode_jupyter.errors import ModelError

_MAIN, _SCRATCH = 0, 1
_WHOLE, _RECURRENT_PART = 0, llama_cpp.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
_ABORTED = 2
_GPU_MARGIN = 400 * 2**20
"""A GPU takes more memory as it runs, and llama.cpp ends the process if there is none."""
_SLICEABLE_HYBRIDS = frozenset(
    {"qwen35", "qwen35moe", "qwen3next", "granitehybrid", "jamba", "lfm2", "lfm2moe"}
)
"""Others, such as DeepSeek 4 and GLM 5.3, pool their tokens, and llama.cpp can only copy them whole."""


class NoRoom(ModelError):
    def __init__(self, window: int) -> None:
        super().__init__(
            f"There is too little memory for a context of {window:,} tokens. "
            "Close other programs, lower /config context_window, or choose a smaller model with /model."
        )


class Memory:
    """A slice is the attention layers' memory of some tokens. A hybrid model also has a recurrent state,
    which cannot be rewound: it can only go on from a checkpoint."""

    def __init__(self, weights: Weights, window: int, rollback: int = 0) -> None:
        self.tokens: list[int] = []
        self.window = window
        self.rewinds = weights.rewinds
        self.on_gpu = weights.on_gpu
        self.batch_size = 512 if weights.on_gpu else 256
        # llama.cpp leaves out of a copy what a sliding window has passed.
        self.slice_size = min(256, weights.sliding_window or 256)
        self._sliceable = weights.rewinds or weights.architecture in _SLICEABLE_HYBRIDS
        self._checkpoint_kind = _RECURRENT_PART if self._sliceable else _WHOLE
        self._vocabulary_size = weights.vocabulary.size
        self._interrupted: Callable[[], bool] = bool
        self._abort_callback = llama_cpp.ggml_abort_callback(lambda _: self._interrupted())
        options = self._options(0 if weights.rewinds else rollback)
        context = llama_cpp.llama_init_from_model(weights.handle, options)
        if not context:
            raise NoRoom(window)
        if self.on_gpu and max(gpu.free_memory for gpu in gpus()) < _GPU_MARGIN:
            llama_cpp.llama_free(context)
            raise NoRoom(window)
        self._context = context
        self._memory = llama_cpp.llama_get_memory(context)
        self._batch = llama_cpp.llama_batch_init(self.batch_size, 0, 1)
        self._no_checkpoint = self._export(_MAIN, _RECURRENT_PART) if self._sliceable else b""
        self.longest_draft = LONGEST_DRAFT if weights.rewinds else llama_cpp.llama_n_rs_seq(context)
        # Some models stretch their positions only in a window that is longer than they were first trained on.
        first_trained = weights.metadata(f"{weights.architecture}.rope.scaling.original_context_length")
        layout = (options.flash_attn_type, options.type_k, self.on_gpu, window > int(first_trained or window))
        self.identity = f"{weights.identity} {llama_cpp.__version__} {layout}"

    def read(
        self, tokens: Sequence[int], outputs: int = 0, interrupted: Callable[[], bool] | None = None
    ) -> bool:
        """Read one batch, scoring what follows each of its last `outputs`. False if that was interrupted."""
        for row, token in enumerate(tokens):
            self._batch.token[row] = token
            self._batch.pos[row] = len(self.tokens) + row
            self._batch.n_seq_id[row] = 1
            self._batch.seq_id[row][0] = _MAIN
            self._batch.logits[row] = row >= len(tokens) - outputs
        self._batch.n_tokens = len(tokens)
        if interrupted and not self.on_gpu:
            status = self._decode_unless(interrupted)
        else:
            status = llama_cpp.llama_decode(self._context, self._batch)
        if status == _ABORTED:
            return False
        if status:
            self.clear()
            raise ModelError(
                f"llama.cpp failed to run the model (status {status}), most likely for lack of memory. "
                "Close other programs, or lower /config context_window."
            )
        self.tokens += tokens
        return True

    def logits(self, row: int) -> Logits:
        """Valid until the next `read`. A negative row counts from the end of the last batch."""
        scores = llama_cpp.llama_get_logits_ith(self._context, row)
        return np.ctypeslib.as_array(scores, (self._vocabulary_size,))

    def rewind(self, length: int) -> bool:
        """A hybrid can only take back the end of its last batch, up to `longest_draft` tokens."""
        done = length == len(self.tokens) or llama_cpp.llama_memory_seq_rm(self._memory, _MAIN, length, -1)
        if done:
            del self.tokens[length:]
        return done

    def cut(self, length: int) -> None:
        """Keep the first tokens' slices. A hybrid then needs `import_checkpoint` before it reads on."""
        if not self.rewinds:
            self._drop_checkpoint(_MAIN)
        if self._sliceable:
            llama_cpp.llama_memory_seq_rm(self._memory, _MAIN, length, -1)
        del self.tokens[length:]

    def clear(self) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, _SCRATCH, -1, -1)
        llama_cpp.llama_memory_seq_rm(self._memory, _MAIN, -1, -1)
        self.tokens.clear()

    def export_slice(self, start: int, end: int) -> Blob:
        if not self._sliceable:
            return b""
        llama_cpp.llama_memory_seq_cp(self._memory, _MAIN, _SCRATCH, start, end)
        if not self.rewinds:
            self._drop_checkpoint(_SCRATCH)
        data = self._export(_SCRATCH, _WHOLE)
        llama_cpp.llama_memory_seq_rm(self._memory, _SCRATCH, -1, -1)
        return data

    def import_slice(self, data: Blob, tokens: Sequence[int]) -> bool:
        if self._sliceable:
            if not self._import(_SCRATCH, _WHOLE, data):
                return False
            llama_cpp.llama_memory_seq_cp(self._memory, _SCRATCH, _MAIN, -1, -1)
            llama_cpp.llama_memory_seq_rm(self._memory, _SCRATCH, -1, -1)
        self.tokens += tokens
        return True

    def export_checkpoint(self) -> Blob:
        return self._export(_MAIN, self._checkpoint_kind)

    def import_checkpoint(self, data: Blob) -> bool:
        return self._import(_MAIN, self._checkpoint_kind, data)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)

    def _options(self, rollback: int) -> llama_cpp.llama_context_params:
        options: llama_cpp.llama_context_params = llama_cpp.llama_context_default_params()
        options.n_ctx = self.window
        options.n_batch = options.n_ubatch = self.batch_size
        options.n_outputs_max = LONGEST_DRAFT + 1
        options.n_seq_max = 2 if self._sliceable else 1
        options.kv_unified = options.swa_full = True
        options.n_rs_seq = rollback
        options.n_threads = options.n_threads_batch = usable_cores()
        if not self.on_gpu:
            options.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        return options

    def _decode_unless(self, interrupted: Callable[[], bool]) -> int:
        # A batch that is dropped halfway leaves some layers' recurrent state ahead of the others'.
        before = None if self.rewinds else self.export_checkpoint()
        self._interrupted = interrupted
        llama_cpp.llama_set_abort_callback(self._context, self._abort_callback, None)
        status: int = llama_cpp.llama_decode(self._context, self._batch)
        llama_cpp.llama_set_abort_callback(self._context, llama_cpp.ggml_abort_callback(), None)
        if status == _ABORTED and before is not None:
            self.cut(len(self.tokens))
            if not self.import_checkpoint(before):
                self.clear()
        return status

    def _drop_checkpoint(self, sequence: int) -> None:
        if self._sliceable:
            self._import(sequence, _RECURRENT_PART, self._no_checkpoint)
        else:
            llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def _export(self, sequence: int, kind: int) -> Blob:
        size = llama_cpp.llama_state_seq_get_size_ext(self._context, sequence, kind)
        data = np.empty(size, np.uint8).data
        llama_cpp.llama_state_seq_get_data_ext(self._context, _address(data), size, sequence, kind)
        return data

    def _import(self, sequence: int, kind: int, data: Blob) -> bool:
        return bool(
            llama_cpp.llama_state_seq_set_data_ext(self._context, _address(data), len(data), sequence, kind)
        )


def _address(data: Blob) -> ctypes.Array[ctypes.c_uint8]:
    return (ctypes.c_uint8 * len(data)).from_address(np.frombuffer(data, np.uint8).ctypes.data)
