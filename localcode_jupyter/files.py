"""Reading and writing whole files."""

import os
import secrets
import shutil
from pathlib import Path


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it raises `OSError` where it may not look, so that the cause can be named."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:
        return False
    return True


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def write_atomically(path: Path, content: str | bytes, *, mode: int = 0o666) -> None:
    """Leave the old file or the new one, whenever the process dies. `mode` is for a new file."""
    path = path.resolve()  # Replacing a link would cut it from its target.
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            # Only where it differs, since a mount that has no modes refuses to set one.
            if path.exists() and path.stat().st_mode != draft.stat().st_mode:
                shutil.copymode(path, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
