"""Real models for tests, fetched by the product's own code and kept between runs."""

from pathlib import Path

from filelock import FileLock

from localcode_jupyter.engine.models.catalogue import find_entry
from localcode_jupyter.engine.models.child import result_of, run_in_child
from localcode_jupyter.engine.models.sources import HubFile

CACHE = Path("~/.cache/localcode-tests").expanduser()
MODEL_FOLDER = CACHE / "models"
"""As the `model_folder` setting, this makes a model that was fetched below an installed one."""


def filling(folder):
    """Tests run side by side, and one at a time may make a folder of the cache."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{folder}.lock")


def hub_file(repo, name):
    return _cached(name, HubFile(repo, name))


def smollm2_135m():
    return _cached("smollm2-135m", find_entry("smollm2-135m").source)


def smollm2_1_7b():
    return _cached("smollm2-1.7b", find_entry("smollm2-1.7b").source)


def _cached(name, source):
    # Not through fetch_model, which would note the folder in the home of whoever is calling.
    path = MODEL_FOLDER / source.stored_as
    if not path.exists():
        result_of(run_in_child("install:install", name, name, source, path))
    return path
