"""A copy of a notebook that runs from top to bottom. The notebook itself may be open, so it is only read."""

import ast
import builtins
from itertools import count
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import read_text
from localcode_jupyter.kernel.names import names_used
from localcode_jupyter.kit.place import current_notebook
from localcode_jupyter.kit.results import PathLike, input_file, save
from localcode_jupyter.providers import background
from localcode_jupyter.syntax import agent_text
from localcode_jupyter.text import clip
from localcode_jupyter.tools.namespace import NamesUsed

ALWAYS_THERE = frozenset({*dir(builtins), "display", "get_ipython", "In", "Out"})


def tidy_notebook(path: PathLike = "", *, run: bool = True) -> None:
    if not (name := path or current_notebook()):
        raise ToolError('This kernel does not know its notebook. Give the file: tidy_notebook("NAME.ipynb").')
    file = input_file(name)
    notebook = _read(file)
    changes = _rearrange(notebook)
    verdict = _run(notebook, file.absolute().parent) if run else "It was not run."
    target = _free_name(file)
    save(target, nbformat.writes(notebook))
    print(f"Saved a tidy copy as {target.name}.", *changes or ["No cell had to move."], verdict, sep="\n")


def _read(file: Path) -> Any:
    try:
        return nbformat.reads(read_text(file), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ToolError(f"{file} is not a notebook. Give an .ipynb file.") from error


def _rearrange(notebook: Any) -> list[str]:
    cells = [cell for cell in notebook.cells if cell.source.strip()]
    changes = [f"Empty cells removed: {empty}."] if (empty := len(notebook.cells) - len(cells)) else []
    names = [_names_in(cell.source) if _is_plain_code(cell) else NamesUsed() for cell in cells]
    order, moved = _working_order(names)
    notebook.cells = [cells[index] for index in order]
    for cell in filter(_is_plain_code, cells):
        cell.outputs, cell.execution_count = [], None
    return changes + [
        f"Moved up {_title(cells[index])}, which defines {name}." for index, name in moved.items()
    ]


def _names_in(source: str) -> NamesUsed:
    """What a function's body uses is not needed until it is called, so it is left out."""
    try:
        tree = ast.parse(TransformerManager().transform_cell(source))
    except SyntaxError, ValueError:
        return NamesUsed()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [ast.Pass()]
    used = names_used(ast.unparse(tree))
    return NamesUsed(used.inputs - ALWAYS_THERE, used.assigned)


def _working_order(cells: list[NamesUsed]) -> tuple[list[int], dict[int, str]]:
    """The cells' places, and for each cell that moved up, the name that it moved for."""
    order: list[int] = []
    moved: dict[int, str] = {}
    defined: set[str] = set()
    begun: set[int] = set()

    def place(index: int) -> None:
        begun.add(index)
        for name in sorted(cells[index].inputs):
            giver = next((n for n, cell in enumerate(cells) if name in cell.assigned - cell.inputs), None)
            if name not in defined and giver is not None and giver not in begun:
                moved[giver] = name
                place(giver)
        order.append(index)
        defined.update(cells[index].assigned)

    for index in range(len(cells)):
        if index not in begun:
            place(index)
    return order, moved


def _run(notebook: Any, folder: Path) -> str:
    # Agent cells stay out: one of them may be the cell that is asking for this.
    cells = [cell for cell in notebook.cells if _is_plain_code(cell)]
    trial = nbformat.v4.new_notebook(metadata=notebook.metadata)
    trial.cells = cells
    started: list[Any] = []
    client = NotebookClient(
        trial,
        # With no folder of kernels to look in, it starts the Python that is running now.
        AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        record_timing=False,
        resources={"metadata": {"path": str(folder)}},
        on_cell_execute=lambda cell, cell_index: started.append(cell),
    )
    skipped = any(cell.cell_type == "code" and not _is_plain_code(cell) for cell in notebook.cells)
    note = " Cells that ask the agent were left out of the run." if skipped else ""
    try:
        background.run(client.async_execute(cleanup_kc=True, stdout=DEVNULL, stderr=DEVNULL))
    except CellExecutionError as error:
        return f"It still fails, at {_title(started[-1])}: {error.ename}: {clip(error.evalue, 300)}.{note}"
    except DeadKernelError:
        return f"It still fails: the kernel died at {_title(started[-1])}.{note}"
    return f"It runs from top to bottom in a new kernel.{note}"


def _is_plain_code(cell: Any) -> bool:
    asks = agent_text(cell.source) is not None or "%agent" in cell.source or "tidy_notebook(" in cell.source
    return cell.cell_type == "code" and not asks


def _title(cell: Any) -> str:
    return f"the cell `{clip(cell.source.strip().splitlines()[0], 60)}`"


def _free_name(file: Path) -> Path:
    """An earlier copy may hold work of the user's by now."""
    names = (file.with_stem(f"{file.stem}-tidy{f'-{number}' if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists())
