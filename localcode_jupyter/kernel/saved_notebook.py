"""The notebook as it was last saved, for front ends that have no link to the kernel."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from nbformat.v4 import to_notebook_json

from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.files import read_text
from localcode_jupyter.tools.base import Change
from localcode_jupyter.tools.namespace import Execution
from localcode_jupyter.tools.notebook import Cell, CellEdit


class SavedNotebook:
    """Never written: an editor that we cannot reach may have the file open."""

    def __init__(self, path: Path | None) -> None:
        self.seen: dict[str, str] = {}
        self._path = path

    @property
    def live(self) -> bool:
        return False

    def cells(self) -> Sequence[Cell]:
        return [
            Cell(cell_id, cell["cell_type"], cell["source"], cell.get("execution_count"))
            for cell_id, cell in self._read().items()
        ]

    def outputs(self, cell_id: str) -> Sequence[Output]:
        return list(self._read().get(cell_id, {}).get("outputs", []))

    def apply(self, label: str, *edits: CellEdit) -> Change:
        raise ToolError("Cells can be changed only in JupyterLab or Notebook 7.")

    def record(self, code: str, execution: Execution, cell_id: str = "") -> Change | None:
        return None

    def _read(self) -> dict[str, Any]:
        if self._path is None:
            return {}
        try:
            # nbformat.read would give the cells of an older file new random ids on each reading.
            cells = to_notebook_json(json.loads(read_text(self._path))).cells
            return {
                cell.get("id", f"cell{place}"): {"cell_type": cell.cell_type, "source": "", **cell}
                for place, cell in enumerate(cells, 1)
            }
        except OSError, ValueError, AttributeError, TypeError, RecursionError:
            return {}  # Not saved yet, or not a notebook. The agent can work without one.
