"""A GGUF model in memory."""

import ctypes
import hashlib
import os
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

import llama_cpp

from localcode_jupyter.engine.llama.vocabulary import Vocabulary
from localcode_jupyter.engine.models.sources import shard_paths
from localcode_jupyter.errors import ModelError

_NO_DEVICES = (ctypes.c_void_p * 1)()
_LOG_LEVEL_ERROR = 4
_errors: deque[str] = deque(maxlen=8)


def _log(level: int, text: bytes, data: object) -> None:
    if level == _LOG_LEVEL_ERROR:
        _errors.append(text.decode(errors="replace").strip())
        print(_errors[-1], file=sys.stderr, flush=True)


_log_callback = llama_cpp.llama_log_callback(_log)


def has_gpu() -> bool:
    llama_cpp.llama_log_set(_log_callback, ctypes.c_void_p())
    llama_cpp.llama_backend_init()
    return bool(llama_cpp.llama_supports_gpu_offload())


class Weights:
    def __init__(self, path: Path, report: Callable[[float], None], gpu_layers: int) -> None:
        self.on_gpu = bool(gpu_layers)
        self.handle = _load(path, report, gpu_layers)
        self.identity = _identity(path)
        self.vocabulary = Vocabulary(self.handle)
        self.architecture = self.metadata("general.architecture")
        self.template = (llama_cpp.llama_model_chat_template(self.handle, None) or b"").decode(
            errors="replace"
        )
        self.trained_window = llama_cpp.llama_model_n_ctx_train(self.handle)
        self.heads = llama_cpp.llama_model_n_head(self.handle)
        self.sliding_window = llama_cpp.llama_model_n_swa(self.handle)
        kinds = (llama_cpp.llama_model_is_hybrid, llama_cpp.llama_model_is_recurrent)
        self.rewinds = not any(is_of_kind(self.handle) for is_of_kind in kinds)

    def metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def close(self) -> None:
        llama_cpp.llama_model_free(self.handle)


def _load(path: Path, report: Callable[[float], None], gpu_layers: int) -> llama_cpp.llama_model_p:
    def progress(fraction: float, data: object) -> bool:
        report(fraction)
        return True

    options = llama_cpp.llama_model_default_params()
    options.progress_callback = llama_cpp.llama_progress_callback(progress)
    options.n_gpu_layers = gpu_layers
    if not gpu_layers:  # Else a full GPU would still be asked to read prompts.
        options.devices = ctypes.addressof(_NO_DEVICES)
    _errors.clear()
    if handle := llama_cpp.llama_model_load_from_file(os.fsencode(path), options):
        return llama_cpp.llama_model_p(handle)
    reason = _errors[0].rpartition("error loading model: ")[2].rstrip(".") if _errors else "no reason given"
    cure = "Replace the file (`localcode models remove NAME` deletes a download)"
    if "unknown model architecture" in reason:
        cure = "Upgrade llama-cpp-python"
    raise ModelError(f"Could not load {path}: {reason}. {cure}, or choose another model with /model.")


def _identity(path: Path) -> str:
    """Reading gigabytes to hash them would cost more than the cache saves."""
    digest = hashlib.sha256()
    for shard in shard_paths(path):
        with shard.open("rb") as file:
            status = os.fstat(file.fileno())
            digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
            for sixteenth in range(16):
                file.seek(status.st_size * sixteenth // 16)
                digest.update(file.read(4096))
    return digest.hexdigest()
