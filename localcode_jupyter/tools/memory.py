"""Save, change or forget something that later threads should know."""

import re
import unicodedata
from typing import Literal

from pydantic import Field

from localcode_jupyter.errors import StoreError, ToolError
from localcode_jupyter.masking import MASK, mask
from localcode_jupyter.project.documents import split_entries
from localcode_jupyter.project.locate import Project
from localcode_jupyter.project.memory import (
    PROJECT,
    USER,
    Store,
    describe,
    read_entries,
    store_for,
    update_entries,
)
from localcode_jupyter.settings import Settings
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench

_DONE = {"add": "Saved to", "replace": "Updated in", "remove": "Removed from"}
_FILLER = {"a", "an", "the", "that", "i", "we", "my", "our", "user", "remember", "forget"}


class MemoryTool(Tool):
    """Remember or forget a lasting fact or preference, for later conversations. Keep one entry a subject.
    Save no secrets, nor what the project's files record."""

    name = "memory"
    action: Literal["add", "replace", "remove"]
    target: str = Field(default="project", description="user, project, or a topic for longer notes")
    content: str = Field(default="", description="The whole entry")
    old: str = Field(default="", description="Part of the entry to replace or remove")

    @classmethod
    def available(cls, project: Project, settings: Settings) -> bool:
        return settings.memory

    def plan(self, bench: Workbench) -> Action:
        if self.action != "remove" and not self._new_entries:
            raise ToolError("`content` is empty. Put the entry to save in it.")
        if self.action != "remove" and (MASK in self.content or self._holds_secret(bench)):
            raise ToolError("Not saved: it holds a secret, and secrets are not kept in memory.")
        try:
            store = self._store(bench.project)
            before = read_entries(bench.project, store)
        except StoreError as error:
            raise ToolError(str(error)) from error
        after = self._changed(store, before)
        diff = [f"- {entry}" for entry in before if entry not in after]
        diff += [f"+ {entry}" for entry in after if entry not in before]
        intent = Intent(Access.MEMORY, f"Memory: {self.action} in {store.file}", "\n".join(diff), "diff")
        return Action(intent, lambda: self._run(bench.project, store))

    def _run(self, project: Project, store: Store) -> Outcome:
        try:
            update_entries(project, store, lambda entries: self._changed(store, entries))
        except StoreError as error:
            raise ToolError(str(error)) from error
        return Outcome(f"{_DONE[self.action]} memory.", f"{_DONE[self.action]} {store.file}.")

    @property
    def _new_entries(self) -> list[str]:
        return [] if self.action == "remove" else split_entries(self.content)

    @property
    def _wanted(self) -> str:
        return self.old.strip() or (self.content if self.action == "remove" else "")

    def _holds_secret(self, bench: Workbench) -> bool:
        return mask(self.content, bench.namespace.secrets()) != self.content

    def _store(self, project: Project) -> Store:
        """Small models often name the wrong store, so an entry is also looked for in the two main ones."""
        named = store_for(self.target)
        if self.action == "add" or _matches(self._wanted, read_entries(project, named)):
            return named
        entries = {store: read_entries(project, store) for store in (named, USER, PROJECT)}
        holding = [store for store in entries if _matches(self._wanted, entries[store])]
        return (holding or [store for store in entries if entries[store]] or [named])[0]

    def _changed(self, store: Store, entries: list[str]) -> list[str]:
        if self.action == "add":
            return _spliced(entries, len(entries), self._new_entries)
        found = _matches(self._wanted, entries)
        if len(found) != 1:
            fault = "matches more than one entry" if found else "matches no entry"
            raise ToolError(f"`old` {fault}. Copy part of the one that you mean.\n{describe(store, entries)}")
        rest = [entry for entry in entries if entry != found[0]]
        return _spliced(rest, entries.index(found[0]), self._new_entries)


def _spliced(entries: list[str], position: int, new: list[str]) -> list[str]:
    result = list(entries)
    for entry in new:
        if _plain(entry) not in map(_plain, result):
            result.insert(position + len(result) - len(entries), entry)
    return result


def _matches(wanted: str, entries: list[str]) -> list[str]:
    """The entries that pass the strictest test that any passes."""
    wanted, plain = _plain(wanted), {entry: _plain(entry) for entry in entries}
    # "tea" is no part of "team", but scripts that have no spaces can be split anywhere.
    words, part = _words(wanted), re.compile(rf"(?<![a-z\d]){re.escape(wanted)}(?![a-z\d])")
    tiers = (
        [entry for entry, text in plain.items() if text == wanted],
        [entry for entry, text in plain.items() if wanted and part.search(text)],
        [entry for entry, text in plain.items() if words and words <= _words(text)],
        [entry for entry, text in plain.items() if len(_words(text)) > 2 and text in wanted],
    )
    return next(filter(None, tiers), [])


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).removeprefix("- ").rstrip(".")


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text) if word not in _FILLER}
