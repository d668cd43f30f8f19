"""Asked to edit a cell, a small model writes the cell's new code, and would only run it."""

import difflib
import re

from localcode_jupyter.agent.ask import is_agent_cell
from localcode_jupyter.agent.coaching.wording import wants_a_cell_edit
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.tools.notebook import Cell

_LEAST_LIKENESS = 0.6


def cell_to_edit(scope: Scope) -> Cell | None:
    """The one that the request names, else the one that failed, else the selected one."""
    request = scope.turn.request
    if not (scope.notebook.live and wants_a_cell_edit(request)):
        return None
    cells = [cell for cell in scope.notebook.cells() if cell.kind == "code" and cell.source.strip()]
    words, failure = set(re.findall(r"[\w-]+|\[\d+\]", request)), scope.namespace.last_error()
    meant = (
        [cell for cell in cells if {cell.handle, f"[{cell.execution_count}]"} & words]
        or [cell for cell in cells if f"\n{cell.source.strip()}\n" in failure]
        or [cell for cell in cells if cell.selected]
    )
    return next((cell for cell in meant if not is_agent_cell(cell.source)), None)


def is_new_version(code: str, cell: Cell) -> bool:
    """Unlike code may be only a fragment, which must not replace the whole."""
    likeness = difflib.SequenceMatcher(None, cell.source, code).ratio()
    return likeness > _LEAST_LIKENESS and code != cell.source.strip()
