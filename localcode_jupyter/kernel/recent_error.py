"""Remembering the error of a cell that the user has just run."""

from IPython.core.interactiveshell import ExecutionResult

from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.kernel.tracebacks import error_line
from localcode_jupyter.syntax import agent_text

# The user may look around before asking, but an old error only distracts the model.
_CELLS_REMEMBERED = 3


class RecentError:
    def __init__(self) -> None:
        self.source = ""
        self.error = ""
        self._cell_id: str | None = None
        self._cells_since = 0

    def note(self, result: ExecutionResult | None) -> None:
        if result is None or result.info is None:
            return
        source, cell_id = result.info.raw_cell or "", result.info.cell_id
        error = result.error_before_exec or result.error_in_exec
        self._cells_since += 1
        if (
            isinstance(error, Exception)
            and not isinstance(error, LocalCodeError)
            and agent_text(source) is None
        ):
            self.source, self.error, self._cell_id, self._cells_since = source, error_line(error), cell_id, 0
        elif (
            self._cells_since > _CELLS_REMEMBERED
            or source == self.source
            or (cell_id and cell_id == self._cell_id)
        ):
            self.source = self.error = ""


recent_error = RecentError()
