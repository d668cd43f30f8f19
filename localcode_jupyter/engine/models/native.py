"""The jobs that need llama.cpp itself. Only a child process imports this."""

import ctypes
import os
import re
from pathlib import Path

import llama_cpp
from llama_cpp._ctypes_extensions import load_shared_library

from localcode_jupyter.engine.models.child import Report
from localcode_jupyter.engine.models.machine import Build, usable_cores
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress

GPU_DEVICE_TYPES = (1, 2)  # ggml's numbers for a card and for a GPU on the processor's chip.
SMALL_MODEL = 10**9
"""Under this many parameters, four bits do visible harm and save little."""


def quantise(report: Report, name: str, source: Path, target: Path, parameters: int) -> None:
    lines: list[str] = []

    def log(level: int, text: bytes, data: object) -> None:
        lines.append(text.decode(errors="replace").strip())
        if tensor := re.match(r"\[\s*(\d+)/\s*(\d+)\]", lines[-1]):
            report(Progress(f"Quantising {name}", int(tensor[1]) / int(tensor[2])))

    callback = llama_cpp.llama_log_callback(log)
    llama_cpp.llama_log_set(callback, ctypes.c_void_p())
    options = llama_cpp.llama_model_quantize_default_params()
    options.nthread = usable_cores()
    small = parameters < SMALL_MODEL
    options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q8_0 if small else llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.pointer(options)):
        raise ModelError(
            f"Could not quantise {name}: {lines[-1]}. See that its files are whole and the disk has room."
        )


def describe_build(report: Report) -> Build:
    llama_cpp.llama_backend_init()
    features = re.findall(r"(\w+) = 1", llama_cpp.llama_print_system_info().decode())
    return Build(llama_cpp.__version__, tuple(features), _gpu_memory())


def _gpu_memory() -> int:
    if not llama_cpp.llama_supports_gpu_offload():
        return 0
    return sum(memory for kind, memory in _devices() if kind in GPU_DEVICE_TYPES)


def _devices() -> list[tuple[int, int]]:
    """The type and total memory of each device, which the Python binding does not offer."""
    folder = llama_cpp.llama_cpp._base_path
    registry, base = load_shared_library("ggml", folder), load_shared_library("ggml-base", folder)
    registry.ggml_backend_dev_get.restype = ctypes.c_void_p
    devices = []
    for index in range(registry.ggml_backend_dev_count()):
        device = ctypes.c_void_p(registry.ggml_backend_dev_get(ctypes.c_size_t(index)))
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
        devices.append((base.ggml_backend_dev_type(device), total.value))
    return devices
