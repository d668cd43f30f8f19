"""Where models lie on disk, and what home remembers about them."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import BaseFileLock
from pydantic import BaseModel, ValidationError

from localcode_jupyter.engine.models.sources import Source, shard_paths, size_text
from localcode_jupyter.errors import ModelError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.home import ensure_home, home_folder
from localcode_jupyter.locks import file_lock, locked
from localcode_jupyter.settings import Settings

OTHER_FOLDER = "choose another folder with `%agent /config model_folder FOLDER`"


class Ledger(BaseModel):
    downloads: dict[Path, str] = {}
    """Each file that was begun, with the `model` setting that names it."""
    folders: list[Path] = []
    """Every Model Folder that was downloaded to."""
    refused: dict[str, list[str]] = {}
    """The models that each hub refused, so that a first run does not offer them again."""
    picked: str = ""
    """What the user chose at the first run in place of the suggestion."""


def read_ledger() -> Ledger:
    try:
        return Ledger.model_validate_json(_ledger_file().read_bytes())
    except OSError, ValidationError:
        return Ledger()


@contextlib.contextmanager
def changing_ledger() -> Iterator[Ledger]:
    with disk_errors(home_folder()), locked(ensure_home() / "models.lock"):
        ledger = read_ledger()
        yield ledger
        write_atomically(_ledger_file(), ledger.model_dump_json(indent=2))


def model_folder(settings: Settings, project_folder: Path) -> Path:
    """Where new downloads go."""
    if not settings.model_folder:
        return home_folder() / "models"
    return (project_folder / Path(settings.model_folder).expanduser()).resolve()


def known_folders(current: Path) -> list[Path]:
    return list(dict.fromkeys([current, home_folder() / "models", *read_ledger().folders]))


def find_stored(source: Source, current: Path) -> Path | None:
    """The first shard of a whole copy, in this Model Folder or an earlier one."""
    stored_as = source.stored_as
    for folder in known_folders(current):
        with contextlib.suppress(OSError):  # An earlier folder may have been closed to us since.
            if is_whole(folder / stored_as):
                return folder / stored_as
    return None


def is_whole(path: Path) -> bool:
    """A file gets its name only once it is complete."""
    return all(shard.is_file() for shard in shard_paths(path))


def work_folder(path: Path) -> Path:
    """Holds what is unfinished of the model at `path`."""
    return path.with_name(f".{path.name}.work")


def model_lock(path: Path) -> BaseFileLock:
    return file_lock(path.with_name(f".{path.name}.lock"))


def require_space(folder: Path, size: float) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise ModelError(
            f"The disk is too full: the model needs {size_text(size)} more in {folder}, and "
            f"{size_text(free)} is free. Free some space, or {OTHER_FOLDER}."
        )


@contextlib.contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Could not use {error.filename or folder}: {error.strerror or error}. "
            f"See that it can be written and has free space, or {OTHER_FOLDER}."
        ) from error


def _ledger_file() -> Path:
    return home_folder() / "models.json"
