"""Which model to use: the one that is set, else one that is here, else the best for this machine."""

import os
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.engine.models import machine
from localcode_jupyter.engine.models.catalogue import CATALOGUE, Entry, find_entry
from localcode_jupyter.engine.models.naming import Named, resolve_model
from localcode_jupyter.engine.models.sources import size_text
from localcode_jupyter.engine.models.store import changing_ledger, find_stored, model_folder, read_ledger
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Option, Question, User
from localcode_jupyter.settings import Settings

MEMORY_SHARE = 0.6
"""The most that a first run gives a model. The rest is for the user's data and other programs."""
BILLIONS_PER_CORE = 2
"""Past this, reading a prompt on the CPU takes longer than people wait."""
BILLIONS_WITHOUT_GPU = 12
"""Past this, memory is too slow to write at a readable pace, with any number of cores."""
AUTOMATIC = tuple(entry for entry in CATALOGUE if entry.automatic)
DECLINE = Option("n", "Not now")


@dataclass(frozen=True)
class Wanted:
    models: tuple[Named | Entry, ...]
    """Each stands in for the one before it, should the hub refuse that one."""
    folder: Path
    """Where a download goes."""


def choose_model(settings: Settings, project_folder: Path, user: User) -> Wanted:
    folder = model_folder(settings, project_folder)
    model = settled_model(settings, project_folder)
    if model is None:
        return Wanted(_first_run(folder, user), folder)
    if isinstance(model, Entry) and not find_stored(model.source, folder):
        _require_memory(model, machine.total_memory())
    return Wanted((model,), folder)


def settled_model(settings: Settings, project_folder: Path) -> Named | Entry | None:
    """The model in use, or None before the first run."""
    if settings.model:
        return resolve_model(settings.model, project_folder)
    folder = model_folder(settings, project_folder)
    entries = [find_entry(read_ledger().picked), *AUTOMATIC]
    here = [entry for entry in entries if entry and find_stored(entry.source, folder)]
    # One home may serve machines of many sizes.
    return next((entry for entry in here if fits(entry)), here[-1] if here else None)


def fits(entry: Entry) -> bool:
    """It can be held in this machine's memory, if little else is."""
    return entry.memory_needed <= machine.total_memory()


def suited_models() -> list[Entry]:
    """Best first: those that are quick enough here and leave room for the user's work."""
    gpu = machine.installed_build().gpu_memory
    available = machine.available_memory()
    room, cores = min(MEMORY_SHARE * machine.total_memory(), available), machine.usable_cores()
    billions = min(BILLIONS_PER_CORE * cores, BILLIONS_WITHOUT_GPU)
    suited = [
        entry
        for entry in AUTOMATIC
        if entry.memory_needed <= room
        and (entry.memory_needed <= gpu or (entry.active_billions or 0) <= billions)
    ]
    if not suited:
        _require_memory(AUTOMATIC[-1], available)
    # Where all were refused the fault may have been the network's, and there is nothing else to try.
    return _not_refused(suited) or suited or [AUTOMATIC[-1]]


def hub_name() -> str:
    return os.environ.get("HF_ENDPOINT") or "https://huggingface.co"


def _not_refused(entries: list[Entry]) -> list[Entry]:
    refused = read_ledger().refused.get(hub_name(), [])
    return [entry for entry in entries if entry.name not in refused]


def _first_run(folder: Path, user: User) -> tuple[Entry, ...]:
    suited = suited_models()
    others = _not_refused([entry for entry in CATALOGUE if fits(entry)])
    picked = _ask(list(dict.fromkeys([*suited, *others])), folder, user)
    if picked is not suited[0]:
        with changing_ledger() as ledger:
            ledger.picked = picked.name
    return (picked, *(entry for entry in suited if entry.size < picked.size))


def _ask(offers: list[Entry], folder: Path, user: User) -> Entry:
    by_key = {str(number): entry for number, entry in enumerate(offers, 1)}
    best = offers[0]
    options = [Option(key, _label(entry, best)) for key, entry in by_key.items()]
    title = f"Download {best.name} ({size_text(best.download_size)}), the best model for this machine?"
    detail = f"The model will be kept in {folder}, and needs no network afterwards."
    answer = user.ask(Question(title, (*options, DECLINE), detail, default="1"))
    key = (answer and answer.key) or "1"
    if key not in by_key:
        raise ModelError(
            "No model was downloaded. Send the message again to choose one, name your own with "
            "`%agent /model PATH`, or use a service with `%agent /config provider`."
        )
    return by_key[key]


def _label(entry: Entry, best: Entry) -> str:
    warning = "; may be slow or tight here" if entry.size > best.size else ""
    return f"{entry.name}, {size_text(entry.download_size)}: {entry.about}{warning}"


def _require_memory(entry: Entry, memory: int) -> None:
    if entry.memory_needed > memory and entry.memory_needed > memory + machine.installed_build().gpu_memory:
        raise ModelError(
            f"There is too little memory for {entry.name}: it needs {size_text(entry.memory_needed)}, and "
            f"there is {size_text(memory)}. Close other notebooks, choose a smaller model with "
            "`%agent /model`, or use a service with `%agent /config provider`."
        )
