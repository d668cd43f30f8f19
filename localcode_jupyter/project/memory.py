"""What the agent remembers of a project and its user."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from localcode_jupyter.errors import StoreError
from localcode_jupyter.files import write_atomically
from localcode_jupyter.locks import locked
from localcode_jupyter.project.documents import Confirm, Reader, reason, split_entries, tidy
from localcode_jupyter.project.instructions import steers_agent
from localcode_jupyter.project.locate import Project, real_path
from localcode_jupyter.project.state import create_state

INDEX_LINES = 200

_SEPARATOR = "\n§\n"


@dataclass(frozen=True)
class Store:
    """One file of entries."""

    target: str
    file: str
    limit: int

    @property
    def is_topic(self) -> bool:
        return self not in (USER, PROJECT)


USER = Store("user", "USER.md", 1375)
PROJECT = Store("project", "MEMORY.md", 2200)
_INDEX = "memories/MEMORY.md"
_TOPIC_LIMIT = 8000


@dataclass(frozen=True)
class Memory:
    text: str = ""
    files: tuple[Path, ...] = ()
    """Those that are in `text`. A topic never is: the model reads it when it needs it."""
    problems: tuple[str, ...] = ()


def store_for(target: str) -> Store:
    slug = re.sub(r"[\W_]+", "-", tidy(target).lower().removeprefix("memories/").removesuffix(".md"))
    slug = slug[:60].strip("-")
    if slug == "user":
        return USER
    if slug in {"project", "memory", ""}:  # A topic called memory would be the index, on macOS.
        return PROJECT
    return Store(slug, f"memories/{slug}.md", _TOPIC_LIMIT)


def is_memory_file(project: Project, path: Path) -> bool:
    names = (USER.file, PROJECT.file, "memories")
    return any(path.is_relative_to(project.state / name) for name in names)


def memory_paths(project: Project) -> list[Path]:
    """The two stores and the index, whether or not they exist yet, and then each topic."""
    fixed = [project.state / name for name in (USER.file, PROJECT.file, _INDEX)]
    return list(dict.fromkeys([*fixed, *sorted(project.state.glob("memories/*.md"))]))


def load_memory(project: Project, confirm: Confirm) -> Memory:
    reader = Reader(project, confirm, will_write=True)
    index = project.state / _INDEX
    topics = project.label(index.parent)
    sections = {
        project.state / USER.file: ("About the user:", _prompt_entries(reader, USER)),
        project.state / PROJECT.file: ("About this project:", _prompt_entries(reader, PROJECT)),
        index: (f"Notes in {topics}/, to read when they matter:", _prompt_index(reader, index)),
    }
    files = [path for path, (_, text) in sections.items() if text]
    text = "\n\n".join(f"{heading}\n{text}" for heading, text in sections.values() if text)
    return Memory(text, tuple(files), tuple(reader.problems))


def read_entries(project: Project, store: Store) -> list[str]:
    return split_entries(_read_whole(project, project.state / store.file))


def update_entries(project: Project, store: Store, change: Callable[[list[str]], list[str]]) -> None:
    """Apply `change` to what is on disk now, so that nothing another kernel or the user wrote is lost."""
    create_state(project)
    path = project.state / store.file
    try:
        with locked(project.lock):
            before = read_entries(project, store)
            after = change(before)
            # A file that was edited past its limit can still be made shorter.
            if _size(after) > max(store.limit, _size(before)):
                raise StoreError(
                    f"Not saved: {store.file} would have {_size(after):,} characters, and its limit is "
                    f"{store.limit:,}. Merge or remove entries, or use a topic.\n{describe(store, before)}"
                )
            if after != before and store.is_topic:
                _write_topic(project, store, before, after)
            elif after != before:
                _write_lines(path, _SEPARATOR.join(after))
    except OSError as error:
        raise StoreError(f"Could not save {project.label(path)}: {reason(error)}.") from error


def describe(store: Store, entries: list[str]) -> str:
    return (
        f"The entries in {store.target!r} are:\n{_bullets(entries)}"
        if entries
        else f"{store.target!r} is empty."
    )


def _bullets(entries: list[str]) -> str:
    return "\n".join("- " + entry.removeprefix("- ") for entry in entries)


def _size(entries: list[str]) -> int:
    return len(_SEPARATOR.join(entries))


def _read(reader: Reader, path: Path) -> str:
    # A yes to a linked folder holds for the ordinary files in it.
    allowed = reader.may_follow(path.parent) and reader.may_follow(real_path(path.parent) / path.name)
    return tidy(reader.read(path)) if allowed else ""


def _read_whole(project: Project, path: Path) -> str:
    """A file that cannot be read must not pass for an empty one, or a write would wipe it."""
    reader = Reader(project, will_write=True)
    text = _read(reader, path)
    if reader.problems:
        raise StoreError(reader.problems[0])
    return text


def _prompt_entries(reader: Reader, store: Store) -> str:
    path = reader.project.state / store.file
    text = _SEPARATOR.join(split_entries(_read(reader, path)))
    if len(text) <= store.limit:
        return _bullets(split_entries(text))
    reader.note(
        path,
        f"has {len(text):,} characters, and its limit is {store.limit:,}. The file is untouched, "
        "but the agent sees only its start. Shorten it",
    )
    # Half an entry can say the opposite of the whole, so one is cut only if it is the first.
    start = text[: store.limit + len(_SEPARATOR)].rpartition(_SEPARATOR)[0] or text[: store.limit]
    return f"{_bullets(split_entries(start))}\n(The rest of {store.file} is over its limit, and left out.)"


def _prompt_index(reader: Reader, path: Path) -> str:
    lines = [line for line in _read(reader, path).split("\n") if line]
    if len(lines) > INDEX_LINES:
        reader.note(path, f"has {len(lines):,} lines, and the agent sees only the first {INDEX_LINES}")
    return "\n".join(lines[:INDEX_LINES])


def _write_topic(project: Project, store: Store, before: list[str], after: list[str]) -> None:
    path, index = project.state / store.file, project.state / _INDEX
    lines = _read_whole(project, index).splitlines()
    path.parent.mkdir(exist_ok=True)
    if after:
        _write_lines(path, _SEPARATOR.join(after))
        # A line that the user reworded stays as it is.
        ours, fresh = _index_line(store, before), _index_line(store, after)
        lines = [fresh if line == ours else line for line in lines]
        lines += [] if any(f"({path.name})" in line for line in lines) else [fresh]
    else:
        _refuse_other_than_notes(path)
        path.unlink()
        lines = [line for line in lines if f"({path.name})" not in line]
    _write_lines(index, "\n".join(lines))


def _index_line(store: Store, entries: list[str]) -> str:
    return f"- [{store.target}]({store.target}.md): {' '.join(' '.join(entries[:1]).split())[:100]}".rstrip()


def _write_lines(path: Path, text: str) -> None:
    _refuse_other_than_notes(path)
    write_atomically(path, text and f"{text}\n", mode=0o600)


def _refuse_other_than_notes(path: Path) -> None:
    # Memory is written unasked, so a link must not turn it into a way to change code or instructions.
    target = real_path(path)
    if target != path and (target.suffix != ".md" or steers_agent(target)):
        raise StoreError(f"{path} links to {target}, which is no place for notes. Remove the link.")
