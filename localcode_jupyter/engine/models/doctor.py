"""What `localcode doctor` looks at."""

import platform
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

lazy from jupyter_core.paths import jupyter_path

from localcode_jupyter import __version__
from localcode_jupyter.engine.launch import host_status
from localcode_jupyter.engine.models import machine
from localcode_jupyter.engine.models.choice import settled_model, suited_models
from localcode_jupyter.engine.models.drive import measure_read_speed
from localcode_jupyter.engine.models.fetch import check_files
from localcode_jupyter.engine.models.sources import size_on_disk, size_text
from localcode_jupyter.engine.models.store import find_stored, model_folder
from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.settings import Settings

type Verdict = Literal["ok", "note", "FAULT"]
type Result = tuple[Verdict, str]
REBUILD = "Install one of llama-cpp-python's wheels for this hardware, or build it on this machine."


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Verdict
    text: str


def examine(settings: Settings, project_folder: Path) -> Iterator[Finding]:
    checks: dict[str, Callable[[], Result]] = {
        "Local Code": lambda: ("ok", f"{__version__}, Python {platform.python_version()}, {sys.executable}"),
        "Chat panel": _panel,
        "Machine": _machine,
        "llama.cpp": _build,
        "Model Folder": lambda: _folder(model_folder(settings, project_folder)),
        "Model": lambda: _model(settings, project_folder),
        "Model host": lambda: ("ok", str(host_status() or "not running; the next message starts it")),
    }
    for topic, check in checks.items():
        try:
            yield Finding(topic, *check())
        except LocalCodeError as error:
            yield Finding(topic, "FAULT", str(error))


def _panel() -> Result:
    if any(Path(folder, "localcode").is_dir() for folder in jupyter_path("labextensions")):
        return "ok", "installed in this environment's JupyterLab"
    return "note", "Not found. Install Local Code in the environment that runs JupyterLab too."


def _machine() -> Result:
    memory = f"{size_text(machine.available_memory())} of {size_text(machine.total_memory())} of memory free"
    return "ok", f"{platform.system()} {platform.machine()}, {machine.usable_cores()} cores, {memory}"


def _build() -> Result:
    build = machine.installed_build()
    gpu = f"{size_text(build.gpu_memory)} of GPU memory" if build.gpu_memory else "no GPU"
    text = f"llama-cpp-python {build.version}, {gpu}, {' '.join(build.cpu_features)}"
    if not build.gpu_memory and (shutil.which("nvidia-smi") or shutil.which("rocm-smi")):
        return "note", f"{text}. A GPU driver is here, but this build finds no GPU. {REBUILD}"
    if not build.gpu_memory and not {"AVX2", "NEON"} & set(build.cpu_features):
        return "note", f"{text}. With neither AVX2 nor NEON it is slow. {REBUILD}"
    return "ok", text


def _folder(folder: Path) -> Result:
    speed = measure_read_speed(folder)
    place = f"{folder}, {size_text(shutil.disk_usage(folder).free)} free"
    return ("note", f"{place}. {speed.warning}") if speed.warning else ("ok", f"{place}, reads {speed}")


def _model(settings: Settings, project_folder: Path) -> Result:
    model = settled_model(settings, project_folder)
    path = find_stored(model.source, model_folder(settings, project_folder)) if model else None
    if not model or not path:
        name = (model or suited_models()[0]).name
        return "note", f"None yet. The first message, or `localcode models pull`, gets {name}."
    check_files(model, path)
    size = size_on_disk(path)
    if size > machine.total_memory() + machine.installed_build().gpu_memory:
        return "FAULT", f"{model.name} ({size_text(size)}) is larger than memory. Choose a smaller model."
    return "ok", f"{model.name}, {size_text(size)}"
