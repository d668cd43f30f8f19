"""The GPUs that this build of llama.cpp can use, of which the Python binding tells little."""

import ctypes
from dataclasses import dataclass

import llama_cpp
from llama_cpp._ctypes_extensions import load_shared_library

_GPU_TYPES = (1, 2)  # ggml's numbers for a card and for a GPU on the processor's chip.


@dataclass(frozen=True)
class Gpu:
    free_memory: int
    total_memory: int


def gpus() -> list[Gpu]:
    folder = llama_cpp.llama_cpp._base_path
    registry, base = load_shared_library("ggml", folder), load_shared_library("ggml-base", folder)
    registry.ggml_backend_dev_get.restype = ctypes.c_void_p
    found = []
    for index in range(registry.ggml_backend_dev_count()):
        device = ctypes.c_void_p(registry.ggml_backend_dev_get(ctypes.c_size_t(index)))
        if base.ggml_backend_dev_type(device) in _GPU_TYPES:
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            found.append(Gpu(free.value, total.value))
    return found
