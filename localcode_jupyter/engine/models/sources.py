"""The places that a model can come from."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.errors import ModelError

SHARD = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
WEIGHT_SUFFIXES = frozenset({".safetensors", ".json", ".jinja"})


class Refused(ModelError):
    """The hub will not give a model, and asking again will not help. The text is its reason."""


@dataclass(frozen=True)
class HubFile:
    """A GGUF file on the hub, or the first of its shards."""

    repo: str
    file: str
    revision: str = "main"

    @property
    def stored_as(self) -> Path:
        return Path(self.repo if self.revision == "main" else f"{self.repo}@{self.revision[:12]}", self.file)


@dataclass(frozen=True)
class HubWeights:
    """A hub repository of safetensors, which is converted here and kept as `file`."""

    repo: str
    file: str

    @property
    def stored_as(self) -> Path:
        return Path(self.repo, self.file)


@dataclass(frozen=True)
class LocalFile:
    path: Path

    @property
    def stored_as(self) -> Path:
        return self.path  # It is absolute, so it stays itself under any folder.


@dataclass(frozen=True)
class LocalWeights:
    """A folder of safetensors. Once a file in it changes, it is converted again."""

    folder: Path

    @property
    def stored_as(self) -> Path:
        files = sorted(file for file in self.folder.iterdir() if file.suffix in WEIGHT_SUFFIXES)
        state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return Path("converted", fingerprint(self.folder), f"{self.folder.name}-{fingerprint(state)}.gguf")


type Source = HubFile | HubWeights | LocalFile | LocalWeights


def fingerprint(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()[:12]


def shard_names(name: str) -> list[str]:
    """Every file of the model that `name` is part of, in order."""
    shard = SHARD.search(name)
    if not shard:
        return [name]
    count = max(int(shard[1]), 1)
    return [SHARD.sub(f"-{number:05}-of-{count:05}", name) for number in range(1, count + 1)]


def shard_paths(path: Path) -> list[Path]:
    return [path.with_name(name) for name in shard_names(path.name)]


def size_on_disk(path: Path) -> int:
    return sum(shard.stat().st_size for shard in shard_paths(path))


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
