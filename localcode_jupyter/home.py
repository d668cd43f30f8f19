"""The user's own folder: settings, keys, instructions and models."""

import os
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("LOCALCODE_HOME") or "~/.localc").expanduser().resolve()


def ensure_home() -> Path:
    folder = home_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
