from collections.abc import Sequence
from dataclasses import replace

from localcode_jupyter.events import Output
from localcode_jupyter.tools.base import Change
from localcode_jupyter.tools.namespace import Execution
from localcode_jupyter.tools.notebook import Cell, CellEdit, Delete, Insert


class OpenNotebook:
    """Stands in for the browser's document."""

    live = True

    def __init__(self, sources: Sequence[str]) -> None:
        self.seen: dict[str, str] = {}
        self._cells = {
            f"c{n}": Cell(f"c{n}", "code", source, n, selected=n == len(sources))
            for n, source in enumerate(sources, 1)
        }

    def cells(self) -> Sequence[Cell]:
        return list(self._cells.values())

    def outputs(self, cell_id: str) -> Sequence[Output]:
        return []

    def apply(self, label: str, *edits: CellEdit) -> Change:
        for edit in edits:
            if isinstance(edit, Insert):
                self._cells[edit.id] = Cell(edit.id, edit.kind, edit.source)
            elif isinstance(edit, Delete):
                del self._cells[edit.id]
            else:
                self._cells[edit.id] = replace(self._cells[edit.id], source=edit.new)
        return Change(label, lambda: None)

    def record(self, code: str, execution: Execution, cell_id: str = "") -> Change | None:
        return None
