"""A first look at a project, for `/init`: its files, and how its notebooks and tables begin."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from localcode_jupyter.project.documents import is_likely_secret, read_document
from localcode_jupyter.project.locate import Project
from localcode_jupyter.text import clip, parse_json

_MOST_FILES = 40
_LONGEST_GLIMPSE = 240
_LONGEST_NOTEBOOK = 20_000_000
_SKIPPED = {"node_modules", "venv", "site-packages"}


def survey(project: Project) -> str:
    # With no workspace, every read needs a yes.
    paths = islice(_files(project.folder), _MOST_FILES) if project.workspace else ()
    lines = [f"- {project.label(path)}{_glimpse(path, project)}" for path in paths]
    return "\n".join([f"Files in the project {project.folder.name}:", *lines]) if lines else ""


def _files(top: Path) -> Iterator[Path]:
    """Those nearest the top come first."""
    folders = [top]
    for folder in folders:
        try:
            entries = sorted(folder.iterdir())
        except OSError:
            continue
        for path in entries:
            if path.name.startswith((".", "__")) or path.name in _SKIPPED or path.is_symlink():
                continue
            if path.is_dir():
                folders.append(path)
            else:
                yield path


def _glimpse(path: Path, project: Project) -> str:
    try:
        text = "" if is_likely_secret(path, project.workspace) else _opening(path)
    except OSError, ValueError, KeyError, TypeError:
        return ""
    return f": {clip(' '.join(text.split()), _LONGEST_GLIMPSE)}" if text.strip() else ""


def _opening(path: Path) -> str:
    if path.suffix == ".ipynb":
        cells = parse_json(read_document(path, _LONGEST_NOTEBOOK))["cells"]
        return " ".join("".join(cell["source"]) for cell in cells[:4])
    if path.suffix in (".csv", ".tsv"):
        return read_document(path, _LONGEST_GLIMPSE, cut=True).partition("\n")[0]
    return read_document(path, _LONGEST_GLIMPSE, cut=True) if path.stem.lower() == "readme" else ""
