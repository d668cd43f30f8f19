"""The jobs that need llama.cpp itself. Only a child process imports this."""

import ctypes
import os
import re
from pathlib import Path

import llama_cpp

from localcode_jupyter.engine.llama.gpus import gpus
from localcode_jupyter.engine.models.child import Report
from localcode_jupyter.engine.models.machine import Build, usable_cores
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress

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
    return Build(llama_cpp.__version__, tuple(features), sum(gpu.total_memory for gpu in gpus()))
