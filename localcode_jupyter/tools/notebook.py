"""The notebook, as the agent reaches it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from localcode_jupyter.events import Output
from localcode_jupyter.text import clip
from localcode_jupyter.tools.base import Change
from localcode_jupyter.tools.namespace import Execution

_LINE_OF_CELL = 80


@dataclass(frozen=True)
class Cell:
    id: str
    kind: str
    """`code`, `markdown` or `raw`."""
    source: str
    execution_count: int | None = None
    selected: bool = False

    @property
    def handle(self) -> str:
        """What the model calls it. A whole UUID would cost it thirty tokens."""
        return self.id[:8] if len(self.id) >= 32 else self.id

    @property
    def heading(self) -> str:
        return f"{self.handle}{f' [{self.execution_count}]' * bool(self.execution_count)} {self.kind}"

    @property
    def outline(self) -> str:
        first, *others = self.source.strip().splitlines() or [""]
        return f"{self.heading}: {clip(first, _LINE_OF_CELL)}" + f" (+{len(others)} lines)" * bool(others)


def new_cell_id() -> str:
    return uuid.uuid4().hex[:8]


@dataclass(frozen=True)
class Insert:
    kind: str
    source: str
    below: str | None = None
    """A cell's id; empty for the top; None for where new work belongs."""
    outputs: Sequence[Output] = ()
    execution_count: int | None = None
    tags: Sequence[str] = ()
    id: str = field(default_factory=new_cell_id)
    op: Literal["insert"] = "insert"


@dataclass(frozen=True)
class Rewrite:
    id: str
    old: str
    new: str
    op: Literal["rewrite"] = "rewrite"


@dataclass(frozen=True)
class Delete:
    id: str
    old: str
    op: Literal["delete"] = "delete"


type CellEdit = Insert | Rewrite | Delete


class Notebook(Protocol):
    seen: dict[str, str]
    """By id, the source of each cell when the model was last shown it. Whoever shows one notes it here."""

    @property
    def live(self) -> bool:
        """A front end is attached: `cells` has unsaved edits, and cells can be changed."""

    def cells(self) -> Sequence[Cell]:
        """Top to bottom. Empty where no notebook is known."""

    def outputs(self, cell_id: str) -> Sequence[Output]: ...

    def apply(self, label: str, *edits: CellEdit) -> Change:
        """Make all of the edits, or raise `ToolError` and make none, as when a source is no longer `old`."""

    def record(self, code: str, execution: Execution, cell_id: str = "") -> Change | None:
        """Show code that has just run: in its own cell, or in a new one if it would be hidden state."""
