"""What goes with a message: the variables, error and cells that the model has not yet seen."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from localcode_jupyter.agent.allocator import Fit
from localcode_jupyter.agent.ask import is_agent_cell
from localcode_jupyter.project.threads.records import Turn
from localcode_jupyter.text import clip, clip_middle, digest
from localcode_jupyter.tools.namespace import Namespace
from localcode_jupyter.tools.notebook import Cell, Notebook

_HEADINGS = {
    "folder": "",
    "notebook": "Notebook cells:",
    "variables": "Variables:",
    "error": "The last error:",
}
_MOST_VARIABLES = 60
_LONGEST_SECTION = 8000
_SELECTED_CELL = 2000


class Observation:
    """The kernel and the notebook at one moment. Keys are `section:name`."""

    def __init__(self, namespace: Namespace, notebook: Notebook, project: Path, request: str) -> None:
        names = namespace.names()
        words = words_in(request)
        chosen = sorted(names, key=lambda name: name not in words)[:_MOST_VARIABLES]
        self._notebook = notebook
        self._cells = [
            cell for cell in notebook.cells() if cell.source.strip() and not is_agent_cell(cell.source)
        ]
        self._sections = {
            "folder": {"": _folder_note(project)},
            "notebook": {cell.handle: _outline(cell) for cell in self._cells},
            "variables": namespace.summaries(chosen),
            "error": {"": namespace.last_error()},
        }
        self._existing = {"variables": set(names), "notebook": set(self._sections["notebook"])}
        self._unlisted = len(names) - len(chosen)

    @property
    def digests(self) -> dict[str, str]:
        return {
            f"{section}:{name}": fingerprint(text)
            for section, texts in self._sections.items()
            for name, text in texts.items()
            if text
        }

    def parts(self, known: Mapping[str, str]) -> dict[str, Fit]:
        """What differs from `known`, for the allocator."""
        return {section: partial(self._fit, section, known) for section in _HEADINGS}

    def mark_shown(self, context: str, known: Mapping[str, str]) -> dict[str, str]:
        """Note the cells, and all else that found room in `context`, so that they are not sent again."""
        shown: dict[str, str] = {}
        for section in _HEADINGS:
            shown |= {f"{section}:{name}": "" for name in self._gone(section, known)}
            news = self._news(section, known).items()
            # A long outline would otherwise trickle in, and slow every message down.
            done = (each for each in news if section == "notebook" or each[1][:200] in context)
            shown |= {f"{section}:{name}": fingerprint(text) for name, text in done}
        for cell in self._cells:
            if f"notebook:{cell.handle}" in shown and cell.source.strip() in context:
                self._notebook.seen[cell.id] = cell.source
            self._notebook.seen.setdefault(cell.id, cell.source)
        return shown

    def _news(self, section: str, known: Mapping[str, str]) -> dict[str, str]:
        texts = self._sections[section].items()
        return {
            name: text for name, text in texts if text and known.get(f"{section}:{name}") != fingerprint(text)
        }

    def _gone(self, section: str, known: Mapping[str, str]) -> list[str]:
        had = [key.partition(":")[2] for key, seen in known.items() if seen and key.startswith(f"{section}:")]
        existing = self._existing.get(section) or {
            name for name, text in self._sections[section].items() if text
        }
        return [name for name in had if name not in existing]

    def _fit(self, section: str, known: Mapping[str, str], limit: int) -> str:
        news = self._news(section, known)
        limit = min(limit, _LONGEST_SECTION)
        if section == "notebook":  # The selected cell matters most, then the latest.
            by_need = sorted(self._cells, key=lambda cell: cell.selected)[::-1]
            lines = _fitting((news[cell.handle] for cell in by_need if cell.handle in news), limit)[::-1]
        else:
            lines = _fitting(news.values(), limit)
        if left_out := len(news) - len(lines) + self._unlisted * (section == "variables" and bool(lines)):
            lines.append(f"… and {left_out} more")
        if gone := list(filter(None, self._gone(section, known))):
            lines.append(clip(f"No longer there: {', '.join(gone)}", 300))
        return "\n".join(filter(None, [_HEADINGS[section], *lines])) if lines else ""


def in_reading_order(texts: Mapping[str, str]) -> str:
    """What matters most comes last, nearest to the request."""
    return "\n\n".join(filter(None, (texts.get(name) for name in [*_HEADINGS, "named skills"])))


def known_after(history: Sequence[Turn], summarized: int) -> dict[str, str]:
    """Of what went with the first `summarized` messages, a summary keeps only the variables."""
    known: dict[str, str] = {}
    for turn in history:
        shown = turn.circumstances.shown
        known |= (
            {key: shown[key] for key in shown if key.startswith("variables:")} if summarized > 0 else shown
        )
        summarized -= len(turn.messages)
    return known


def fingerprint(text: str) -> str:
    return digest(text)[:16]


def words_in(text: str) -> Collection[str]:
    return set(re.findall(r"\w+", text))


def _fitting(texts: Iterable[str], limit: int) -> list[str]:
    kept: list[str] = []
    for text in texts:
        if len(text) < limit or (limit and not kept):
            kept.append(clip_middle(text, limit))
            limit = max(limit - len(kept[-1]) - 1, 0)
    return kept


def _outline(cell: Cell) -> str:
    selected = f"{cell.heading} (selected):\n{clip_middle(cell.source.strip(), _SELECTED_CELL)}"
    return selected if cell.selected else cell.outline


def _folder_note(project: Path) -> str:
    current = Path.cwd()
    return "" if current == project else f"Python runs in {current}, but the project is in {project}."
