"""The user's own folder: settings, keys, instructions and models."""

import os
from functools import cache
from pathlib import Path


def home_folder() -> Path:
    return _resolved(os.path.expanduser(os.environ.get("LOCALCODE_HOME") or "~/.localc"))  # noqa: PTH111


def ensure_home() -> Path:
    folder = home_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@cache
def _resolved(path: str) -> Path:
    """A turn asks for it over a hundred times. A relative one also stays put after `os.chdir`."""
    return Path(path).resolve()
