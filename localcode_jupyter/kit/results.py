"""How every skill's script finds its input, and saves and shows what it made."""

import difflib
from collections.abc import Collection, Iterable
from pathlib import Path

from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import is_there, write_atomically

type PathLike = str | Path


def input_file(name: PathLike) -> Path:
    path = Path(name).expanduser()
    if not (is_there(path) and path.is_file()):
        beside = [str(each) for each in path.parent.glob("[!.]*")]
        raise ToolError(f"There is no file {name}. Use the user's own. {_choices(str(path), beside)}".strip())
    return path


def output_file(name: PathLike, suffixes: Collection[str], *sources: Path) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() not in suffixes:
        raise ToolError(f"Cannot write {name}. End its name with one of: {', '.join(suffixes)}.")
    if path.exists() and any(map(path.samefile, sources)):
        raise ToolError(f"Saving as {name} would destroy the original. Give the result another name.")
    return path


def save(path: Path, content: str | bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise ToolError(f"Could not write {path}: {error.strerror}. Close it, or save elsewhere.") from error


def one_of(value: object, valid: Iterable[object], what: str) -> None:
    if value not in (valid := list(valid)):
        raise ToolError(f"There is no {what} {value!r}. {_choices(str(value), list(map(str, valid)))}")


def _choices(wanted: str, names: list[str]) -> str:
    nearest = difflib.get_close_matches(wanted, names, n=20, cutoff=0)
    return f"There are: {', '.join(nearest)}." if nearest else ""
