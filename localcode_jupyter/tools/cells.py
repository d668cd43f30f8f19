"""Read, change and run the cells of the user's notebook."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.markup import code_block
from localcode_jupyter.syntax import agent_text
from localcode_jupyter.text import clip_middle
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.notebook import Cell, CellEdit, Delete, Insert, Rewrite
from localcode_jupyter.tools.outputs import text_of
from localcode_jupyter.tools.python import run_code
from localcode_jupyter.tools.rewriting import diff_lines

_LONGEST_OUTPUT = 2000


class NotebookTool(Tool):
    """Work on the notebook's cells. cell is an id or [n]. read with no cell lists them. edit replaces the
    whole source. insert adds below cell, or last, and does not run."""

    name = "notebook"
    action: Literal["read", "insert", "edit", "delete", "run"]
    cell: Annotated[str, Field(coerce_numbers_to_str=True)] = ""
    source: str = ""
    kind: Literal["code", "markdown"] = "code"

    def plan(self, bench: Workbench) -> Action:
        cells = bench.notebook.cells()
        if self.action == "insert":
            return self._insert(bench, cells)
        if self.action == "read" and self.cell == "":
            return Action(Intent(Access.READ, "List the cells"), lambda: Outcome(_listing(cells)))
        cell = find_cell(cells, self.cell)
        if self.action == "read":
            return Action(Intent(Access.READ, f"Read {_label(cell)}"), lambda: _read(bench, cell))
        if self.action == "run":
            return _run(bench, cell)
        _refuse_stale(bench, cell)
        if self.action == "delete":
            return _change(bench, f"Delete {_label(cell)}", Delete(cell.id, cell.source), cell.source, "")
        new = self._new_source()
        return _change(bench, f"Edit {_label(cell)}", Rewrite(cell.id, cell.source, new), cell.source, new)

    def _insert(self, bench: Workbench, cells: Sequence[Cell]) -> Action:
        new = self._new_source()
        if self.cell in ("", "top"):
            below, place = ("", " at the top") if self.cell else (None, "")
        else:
            above = find_cell(cells, self.cell)
            below, place = above.id, f" below {_label(above)}"
        return _change(bench, f"Insert a {self.kind} cell{place}", Insert(self.kind, new, below), "", new)

    def _new_source(self) -> str:
        if not self.source.strip():
            raise ToolError(f"{self.action} needs source: the cell's whole new text.")
        refuse_mask(self.source)
        return self.source.replace("\r\n", "\n").strip("\n")


def find_cell(cells: Sequence[Cell], written: str) -> Cell:
    """By its id, or by the execution count that the notebook shows beside it."""
    name = written.strip()
    found = [cell for cell in cells if name in (cell.id, cell.handle)]
    if not found and (count := re.fullmatch(r"(?:In ?)?\[?(\d+)\]?", name)):
        found = [cell for cell in cells if cell.execution_count == int(count[1])]
    if len(found) == 1:
        return found[0]
    if found:  # Counts from before a restart stay in the notebook.
        raise ToolError(f"{name} fits several cells. Use an id:\n{_listing(found)}")
    fault = f"There is no cell {name}" if name else "Say which cell"
    raise ToolError(f"{fault}. The cells are:\n{_listing(cells)}")


def _label(cell: Cell) -> str:
    return f"cell [{cell.execution_count}]" if cell.execution_count else f"cell {cell.handle}"


def _listing(cells: Sequence[Cell]) -> str:
    return "\n".join(cell.outline for cell in cells) or "None that can be seen from here."


def _read(bench: Workbench, cell: Cell) -> Outcome:
    bench.notebook.seen[cell.id] = cell.source
    # What an agent cell shows is this very conversation.
    shown = "" if agent_text(cell.source) is not None else text_of(bench.notebook.outputs(cell.id))
    return Outcome(cell.source + f"\n\nIts output:\n{clip_middle(shown, _LONGEST_OUTPUT)}" * bool(shown))


def _run(bench: Workbench, cell: Cell) -> Action:
    if cell.kind != "code" or agent_text(cell.source) is not None:
        raise ToolError(f"Cell {cell.handle} holds no Python to run.")

    intent = Intent(Access.PYTHON, f"Run {_label(cell)}", cell.source, "python")
    return Action(intent, lambda: run_code(cell.source, bench, cell.id))


def _refuse_stale(bench: Workbench, cell: Cell) -> None:
    seen = bench.notebook.seen.get(cell.id, cell.source)
    bench.notebook.seen[cell.id] = cell.source
    if seen != cell.source:
        raise ToolError(
            f"The user changed {_label(cell)} since you read it, so it was left. It is now:\n{cell.source}"
        )


def _change(bench: Workbench, title: str, edit: CellEdit, old: str, new: str) -> Action:
    notebook = bench.notebook
    if not notebook.live:
        return Action(Intent(Access.READ, f"Proposal: {title}"), lambda: _propose(bench, edit, new))

    def apply() -> Outcome:
        change = notebook.apply(title, edit)
        notebook.seen[edit.id] = new
        done = {"insert": f"Inserted as cell {edit.id}.", "rewrite": "Edited.", "delete": "Deleted."}[edit.op]
        return Outcome(done, changes=(change,))

    diff = [
        line for line in diff_lines(f"{old}\n" * bool(old), f"{new}\n" * bool(new)) if line != "@@ line 1 @@"
    ]
    return Action(Intent(Access.EDIT_CELLS, title, "\n".join(diff), "diff"), apply)


def _propose(bench: Workbench, edit: CellEdit, source: str) -> Outcome:
    if source:
        language = "markdown" if isinstance(edit, Insert) and edit.kind == "markdown" else "python"
        data = {"text/markdown": code_block(source, language), "text/plain": source}
        shown: Output = {"output_type": "display_data", "data": data, "metadata": {}}
        bench.emit(shown)
    return Outcome(
        "This front end cannot change cells, so the user was shown the change to make by hand.",
        remark="Cells can be changed only in JupyterLab and Notebook 7, so make this change yourself.",
    )
