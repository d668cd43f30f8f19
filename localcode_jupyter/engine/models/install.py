"""Turning a source into a whole GGUF file. This runs in a child process."""

import shutil
from pathlib import Path, PurePosixPath

from filelock import Timeout

from localcode_jupyter.engine.models import hub
from localcode_jupyter.engine.models.child import Report
from localcode_jupyter.engine.models.sources import (
    WEIGHT_SUFFIXES,
    HubFile,
    HubWeights,
    LocalWeights,
    shard_names,
    shard_paths,
)
from localcode_jupyter.engine.models.store import (
    disk_errors,
    is_whole,
    model_lock,
    require_space,
    work_folder,
)
from localcode_jupyter.events import Progress
lazy from localcode_jupyter.engine.models.convert import convert
lazy from localcode_jupyter.engine.models.native import quantise

ROOM_TO_CONVERT = 1.6
"""A 16-bit copy and the quantised one, as a multiple of the safetensors' size."""


def install(report: Report, name: str, source: HubFile | HubWeights | LocalWeights, target: Path) -> None:
    with disk_errors(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = model_lock(target)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            report(Progress(f"Waiting while another notebook gets {name}"))
            lock.acquire()
        try:
            if not is_whole(target):
                work_folder(target).mkdir(exist_ok=True)
                _make(report, name, source, target)
                shutil.rmtree(work_folder(target))
        finally:
            lock.release()


def _make(report: Report, name: str, source: HubFile | HubWeights | LocalWeights, target: Path) -> None:
    match source:
        case HubFile():
            _download_shards(report, name, source, target)
        case HubWeights():
            _convert(report, name, _download_weights(report, name, source, work_folder(target)), target)
        case LocalWeights():
            _convert(report, name, source.folder, target)
            for earlier in set(target.parent.glob("*.gguf")) - {target}:
                earlier.unlink()


def _download_shards(report: Report, name: str, source: HubFile, target: Path) -> None:
    shards = dict(zip(shard_paths(target), shard_names(source.file), strict=True))
    missing = [path for path in shards if not path.is_file()]
    files = [hub.describe(source.repo, shards[path], source.revision) for path in missing]
    for part, path in zip(hub.download(report, name, files, work_folder(target)), missing, strict=True):
        part.replace(path)


def _download_weights(report: Report, name: str, source: HubWeights, work: Path) -> Path:
    folder = work / "safetensors"
    folder.mkdir(exist_ok=True)
    files = [
        hub.describe(source.repo, file)
        for file in hub.list_files(source.repo)
        if _is_weight_file(file) and not (folder / file).is_file()
    ]
    size = sum(file.size for file in files)
    held = sum(part.stat().st_size for part in work.glob("*.part"))
    require_space(work, (1 + ROOM_TO_CONVERT) * size - held)
    for part, file in zip(hub.download(report, name, files, work), files, strict=True):
        part.replace(folder / file.name)
    return folder


def _is_weight_file(name: str) -> bool:
    return Path(name).name == name and PurePosixPath(name).suffix in WEIGHT_SUFFIXES


def _convert(report: Report, name: str, folder: Path, target: Path) -> None:
    work = work_folder(target)
    wide, narrow = work / "16-bit.draft", work / "quantised.draft"
    try:
        size = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        wide.unlink(missing_ok=True)
        require_space(work, ROOM_TO_CONVERT * size)
        parameters = convert(report, name, folder, wide)
        quantise(report, name, wide, narrow, parameters)
        narrow.replace(target)
    finally:
        wide.unlink(missing_ok=True)
        narrow.unlink(missing_ok=True)
