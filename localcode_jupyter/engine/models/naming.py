"""Reading the `model` setting."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from localcode_jupyter.engine.models.catalogue import CATALOGUE, Entry, find_entry
from localcode_jupyter.engine.models.sources import (
    HubFile,
    LocalFile,
    LocalWeights,
    Source,
    shard_names,
)
from localcode_jupyter.errors import ModelError
from localcode_jupyter.files import is_there

HUB_PREFIX = re.compile(r"^(hf://|(https://)?(huggingface|hf)\.co/)")
HUB_FILE = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(/(blob|resolve)/(?P<revision>[\w.-]+)/|[/: ])"
    r"(?P<file>(\w[\w.+-]*/)*\w[\w.+-]*\.gguf)(\?.*)?"
)
FORMS = "a name from `%agent /model`, a hub file (OWNER/REPO/FILE.gguf), a GGUF file or a safetensors folder"


@dataclass(frozen=True)
class Named:
    name: str
    """As the `model` setting, this gives the same model in any project."""
    source: Source


def resolve_model(text: str, project_folder: Path) -> Named | Entry:
    """Raises `ModelError` where the text names nothing."""
    text = text.strip().strip("\"'")
    if entry := find_entry(text):
        return entry
    path = project_folder / Path(text).expanduser()
    try:
        if is_there(path):
            return _local(path.absolute())
    except OSError as error:
        raise ModelError(f"Could not read {path}: {error.strerror}. Use {FORMS}.") from error
    hub = HUB_FILE.fullmatch(unquote(HUB_PREFIX.sub("", text)))
    if hub and not path.parent.is_dir():
        return Named(text, HubFile(hub["repo"], shard_names(hub["file"])[0], hub["revision"] or "main"))
    raise _nothing_named(text, path)


def _local(path: Path) -> Named:
    if path.suffix == ".safetensors":
        path = path.parent
    if path.is_file():
        return Named(str(path), LocalFile(path.with_name(shard_names(path.name)[0])))
    if not any(path.glob("*.safetensors")):
        raise ModelError(f"The folder {path} holds no .safetensors file. Use {FORMS}.")
    return Named(str(path.resolve()), LocalWeights(path.resolve()))


def _nothing_named(text: str, path: Path) -> ModelError:
    if path.suffix == ".gguf" or Path(text).is_absolute() or text.startswith((".", "~")):
        return ModelError(f"The model {path} is missing. Put it back, or set `model` to {FORMS}.")
    nearest = difflib.get_close_matches(text.lower(), [entry.name for entry in CATALOGUE])
    hint = f" The nearest: {', '.join(nearest)}." if nearest else ""
    return ModelError(f"There is no model {text!r}.{hint} Use {FORMS}.")
