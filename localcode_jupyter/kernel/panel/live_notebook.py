"""The notebook that is open in the browser, unsaved edits included."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.kernel.panel.lasting import lasting_cell, leaves_a_mark
from localcode_jupyter.kernel.panel.link import Link, NoAnswer
from localcode_jupyter.tools.base import Change
from localcode_jupyter.tools.namespace import Execution
from localcode_jupyter.tools.notebook import Cell, CellEdit, Insert

# Long enough for a page to reload.
PATIENCE = 20.0
PATIENCE_TO_READ = 5.0


class LiveNotebook:
    def __init__(self, link: Link) -> None:
        self.seen: dict[str, str] = {}
        self.tab = ""
        """Where the turn began."""
        self.agent_cell = ""
        """The `%%agent` cell that is running, or empty for the panel."""
        self.edited = False
        """Cells were changed since `begin`."""
        self._link = link
        self._last_added = ""
        self._owed: list[Insert] = []

    def begin(self, tab: str, agent_cell: str = "") -> None:
        self.tab, self.agent_cell, self._last_added, self.edited = tab, agent_cell, agent_cell, False

    @property
    def live(self) -> bool:
        return self.tab in self._link.paths

    def answers(self) -> bool:
        try:
            return bool(self.call("ping", PATIENCE_TO_READ))
        except NoAnswer:
            return False

    def cells(self) -> Sequence[Cell]:
        try:
            return [Cell(**cell) for cell in self.call("cells", PATIENCE_TO_READ)]
        except NoAnswer:
            return []

    def outputs(self, cell_id: str) -> Sequence[Output]:
        return list(self.call("outputs", id=cell_id))

    def apply(self, label: str, *edits: CellEdit) -> Change:
        opposite = self.call("edit", edits=[self._placed(edit) for edit in edits])
        self.edited = True
        return Change(label, lambda: self.call("edit", edits=opposite))

    def record(self, code: str, execution: Execution, cell_id: str = "") -> Change | None:
        if cell_id:
            with contextlib.suppress(ToolError):  # The code has run, whatever became of its cell.
                self.call("show", id=cell_id, source=code, outputs=execution.outputs, count=execution.count)
            return None
        if self.agent_cell:
            return None  # Its code is run again with it.
        if execution.interrupted and not execution.changes:
            return None
        cell = lasting_cell(code, execution.outputs, execution.count)
        if cell is None or not leaves_a_mark(cell, execution.changes):
            return None
        self.seen[cell.id] = cell.source
        self._owed.append(cell)
        return self.add_owed_cells()

    def add_owed_cells(self) -> Change | None:
        """Code that ran while no tab was open gets its cell once one is."""
        owed = list(self._owed)
        if not owed or (len(owed) > 1 and not self._link.tabs_like(self.tab)):
            return None
        try:
            change = self.apply(f"Added cell [{owed[-1].execution_count}]", *owed)
        except ToolError:
            return None
        self._owed = [cell for cell in self._owed if cell not in owed]
        return change

    def call(self, method: str, patience: float = 0, **params: Any) -> Any:
        return self._link.call(self.tab, method, params, patience=patience or PATIENCE)

    def _placed(self, edit: CellEdit) -> dict[str, Any]:
        """An agent cell's new cells follow it. The panel's go last, which is the order that they ran in."""
        fields = asdict(edit)
        if isinstance(edit, Insert) and edit.below is None and self.agent_cell:
            fields["below"], self._last_added = self._last_added, edit.id
        return fields
