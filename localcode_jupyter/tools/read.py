"""Read a file, a folder or a skill, a page at a time."""

import difflib
import io
import os
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from pydantic import Field

from localcode_jupyter.errors import StoreError, ToolError
from localcode_jupyter.files import is_there
from localcode_jupyter.project.locate import folders_up
from localcode_jupyter.project.skills import Skill, skill_message
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench
from localcode_jupyter.tools.formats import IMAGE_SUFFIXES, load_image, notebook_cells, pdf_pages
from localcode_jupyter.tools.paths import Target, named_skill, readable

# For the line that says how to go on, and for masks, which can be longer than what they hide.
_SPARE_ROOM = 200
_STRIDE = 50_000


class Read(Tool):
    """Read a text file, image, PDF or notebook, or list a folder."""

    name = "read"
    path: str
    offset: int = Field(default=1, ge=0, description="First line")

    def plan(self, bench: Workbench) -> Action:
        skill = named_skill(bench, self.path)
        if skill and "/" not in self.path.rstrip("/"):
            return Action(Intent(Access.READ, f"Read ${skill.name}"), lambda: self._read_skill(bench, skill))
        target = readable(bench, self.path)
        return Action(Intent(target.access, f"Read {target.label}"), lambda: self._read(bench, target))

    def _read_skill(self, bench: Workbench, skill: Skill) -> Outcome:
        try:
            return self._page(_lines_of([skill_message(skill, Path.cwd())], bench), bench)
        except StoreError as error:
            raise ToolError(str(error)) from error

    def _read(self, bench: Workbench, target: Target) -> Outcome:
        path = target.path
        try:
            if path.is_dir():
                return self._page(_listing(path), bench)
            if not is_there(path):
                raise ToolError(_missing(bench, target))
            if not path.is_file():
                raise ToolError(f"{target.label} is not an ordinary file.")
            return self._read_file(bench, target)
        except OSError as error:
            raise ToolError(f"Could not read {target.label}: {error.strerror}.") from error

    def _read_file(self, bench: Workbench, target: Target) -> Outcome:
        suffix = target.path.suffix.lower()
        if suffix in IMAGE_SUFFIXES:
            image, size = load_image(target.path)
            return Outcome(f"An image of {size} pixels.", f"{size} pixels", images=(image,))
        if suffix == ".ipynb":
            return self._page(_lines_of(notebook_cells(target.path), bench), bench)
        with target.path.open("rb") as file:
            if suffix == ".pdf":
                return self._page(_lines_of(pdf_pages(file), bench), bench)
            if b"\0" in file.peek():
                raise ToolError(f"{target.label} is not UTF-8 text. Open it with python.")
            with io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace") as text:
                return self._page(_lines(text, bench), bench)

    def _page(self, lines: Iterable[str], bench: Workbench) -> Outcome:
        first, room = max(self.offset, 1), _room(bench)
        page: list[str] = []
        for line in _skipped(iter(lines), first - 1, bench):
            room -= len(line)
            if room < 0 and page:
                last = first + len(page) - 1
                more = f"[Lines {first} to {last}. For more, read with offset={last + 1}.]"
                return Outcome("".join(page).removesuffix("\n") + f"\n{more}", f"Lines {first:,} to {last:,}")
            page.append(line)
        if not page and first > 1:
            raise ToolError(f"{self.path} ends before line {first}.")
        return Outcome("".join(page) or "(Empty.)")


def _room(bench: Workbench) -> int:
    return max(bench.result_room - _SPARE_ROOM, bench.result_room // 2)


def _lines(text: IO[str], bench: Workbench) -> Iterator[str]:
    """A line longer than a page counts as several, so that all of it can be reached."""
    return iter(partial(text.readline, _room(bench)), "")


def _skipped(lines: Iterator[str], count: int, bench: Workbench) -> Iterator[str]:
    """In strides, so that Stop is heard on the way through a huge file."""
    while count and deque(islice(lines, stride := min(count, _STRIDE)), maxlen=1):
        count -= stride
        if bench.stop.is_set():
            raise KeyboardInterrupt
    return lines


def _lines_of(parts: Iterable[str], bench: Workbench) -> Iterator[str]:
    return (line for part in parts for line in _lines(io.StringIO(part), bench))


def _listing(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: (entry.name.startswith("."), entry.name))
    # Sizes are left out: they would make every replay of a listing differ.
    return (f"{entry.name}{'/' * Path(entry).is_dir()}\n" for entry in entries)


def _missing(bench: Workbench, target: Target) -> str:
    if target.path.name.startswith("$"):
        nearest = bench.skills.nearest(target.path.name[1:])
        return f"There is no skill {target.path.name}." + _suggest(f"${name}" for name in nearest)
    # The nearest folder that exists, and the name in it that does not.
    lost = [each for each in folders_up(target.path) if not each.exists()][-1]
    beside = os.listdir(lost.parent) if lost.parent.is_dir() else []  # noqa: PTH208
    nearest = difflib.get_close_matches(lost.name, beside[:2000])
    return f"There is no {target.label}." + _suggest(
        bench.project.label(lost.parent / name) for name in nearest
    )


def _suggest(names: Iterable[str]) -> str:
    listed = ", ".join(names)
    return f" Did you mean: {listed}?" if listed else ""
