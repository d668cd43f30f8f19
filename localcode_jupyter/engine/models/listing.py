"""The models that can be chosen, and removing those that were downloaded."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from localcode_jupyter.engine.models import machine
from localcode_jupyter.engine.models.catalogue import CATALOGUE, Entry
from localcode_jupyter.engine.models.choice import fits
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.engine.models.naming import resolve_model
from localcode_jupyter.engine.models.sources import LocalFile, shard_paths, size_on_disk, size_text
from localcode_jupyter.engine.models.store import (
    disk_errors,
    find_stored,
    is_whole,
    known_folders,
    model_folder,
    model_lock,
    read_ledger,
    work_folder,
)
from localcode_jupyter.errors import ModelError
from localcode_jupyter.settings import Settings


@dataclass(frozen=True)
class Listed:
    name: str
    """A value for the `model` setting."""
    size: str
    installed: bool
    fits: bool
    current: bool
    about: str = ""

    @property
    def state(self) -> str:
        return "downloaded" if self.installed else "" if self.fits else "too large"


def list_models(settings: Settings, project_folder: Path) -> list[Listed]:
    """The catalogue, then the other models that are here. Reads only the disk."""
    folder, current = model_folder(settings, project_folder), installed_model(settings, project_folder)
    places = {entry: find_stored(entry.source, folder) for entry in CATALOGUE}
    others = {path: name for path, name in read_ledger().downloads.items() if is_whole(path)}
    if current:
        others.setdefault(current, settings.model)
    return [_listed_entry(entry, path, settings, current) for entry, path in places.items()] + [
        _listed_file(name, path, current) for path, name in others.items() if path not in places.values()
    ]


def remove_model(name: str, settings: Settings, project_folder: Path) -> list[Path]:
    """Delete a model's downloads, whole or unfinished, from every Model Folder. Returns their paths."""
    paths = [path for path, setting in read_ledger().downloads.items() if setting == name]
    if not paths:
        source = resolve_model(name, project_folder).source
        if isinstance(source, LocalFile):
            raise ModelError(f"{source.path} is a file of your own. Delete it yourself, if you mean to.")
        paths = [
            folder / source.stored_as for folder in known_folders(model_folder(settings, project_folder))
        ]
    present = [path for path in paths if any(map(Path.exists, [work_folder(path), *shard_paths(path)]))]
    if not present:
        raise ModelError(f"{name} is not on this machine. `localcode models` lists the models that are.")
    for path in present:
        _delete(name, path)
    return present


def _listed_entry(entry: Entry, path: Path | None, settings: Settings, current: Path | None) -> Listed:
    in_use = path == current if path else settings.model.lower() == entry.name
    return Listed(entry.name, size_text(entry.size), path is not None, fits(entry), in_use, entry.about)


def _listed_file(name: str, path: Path, current: Path | None) -> Listed:
    size = size_on_disk(path)
    return Listed(name, size_text(size), True, size <= machine.total_memory(), path == current)


def _delete(name: str, path: Path) -> None:
    with disk_errors(path.parent):
        try:
            with model_lock(path).acquire(blocking=False):
                for shard in shard_paths(path):
                    shard.unlink(missing_ok=True)
                if work_folder(path).exists():
                    shutil.rmtree(work_folder(path))
        except Timeout:
            raise ModelError(f"{name} is being downloaded. Stop that, then remove it.") from None
