"""Getting the wanted model's file."""

import shlex
from collections.abc import Generator
from pathlib import Path

from localcode_jupyter.engine.models.catalogue import Entry
from localcode_jupyter.engine.models.child import run_in_child
from localcode_jupyter.engine.models.choice import Wanted, hub_name, settled_model
from localcode_jupyter.engine.models.naming import Named
from localcode_jupyter.engine.models.sources import LocalFile, Refused, shard_paths
from localcode_jupyter.engine.models.store import changing_ledger, find_stored, model_folder
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Notice, Progress
from localcode_jupyter.settings import Settings


def fetch_model(wanted: Wanted) -> Generator[Progress | Notice | Path]:
    """End with the path of the GGUF file, or of its first shard. Closing this stops the work."""
    for model, stand_in in zip(wanted.models, [*wanted.models[1:], None], strict=True):
        try:
            path = find_stored(model.source, wanted.folder) or (yield from _install(model, wanted.folder))
        except Refused as reason:
            with changing_ledger() as ledger:
                ledger.refused[hub_name()] = sorted({*ledger.refused.get(hub_name(), []), model.name})
            if stand_in is None:
                raise _refusal(model, reason) from reason
            yield Notice(f"The hub refused {model.name} ({reason}). Taking {stand_in.name} instead.")
        else:
            check_files(model, path)
            yield path
            return


def installed_model(settings: Settings, project_folder: Path) -> Path | None:
    """The file of the model in use, if it is here. Never downloads, asks or fails."""
    try:
        model = settled_model(settings, project_folder)
    except ModelError:
        return None
    return find_stored(model.source, model_folder(settings, project_folder)) if model else None


def _install(model: Named | Entry, folder: Path) -> Generator[Progress, None, Path]:
    target = folder / model.source.stored_as
    if not isinstance(model.source, LocalFile):
        with changing_ledger() as ledger:
            ledger.folders = list(dict.fromkeys([folder, *ledger.folders]))
            ledger.downloads[target] = model.name
        yield from run_in_child("install:install", f"Getting {model.name}", model.name, model.source, target)
    return target


def check_files(model: Named | Entry, path: Path) -> None:
    cure = "Replace it, or choose another model with `%agent /model`."
    if not isinstance(model.source, LocalFile):
        cure = f"Run `localcode models remove {shlex.quote(model.name)}`, then send the message again."
    for shard in shard_paths(path):
        try:
            with shard.open("rb") as file:
                start = file.read(4)
        except OSError as error:
            raise ModelError(f"Could not read the model file {shard}: {error.strerror}. {cure}") from error
        if start != b"GGUF":
            raise ModelError(f"The model file {shard} is corrupt, or is not a GGUF file. {cure}")


def _refusal(model: Named | Entry, reason: Refused) -> ModelError:
    return ModelError(
        f"The hub refused {model.name} ({reason}). Check the name, log in with `hf auth login` if the model "
        "is gated, set HF_ENDPOINT to a mirror that has it, or choose another with `%agent /model`."
    )
