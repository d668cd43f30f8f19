"""Keep as cells: an agent cell becomes a Markdown cell and the ordinary code cells that it ran."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from localcode_jupyter.agent.ask import parse_ask
from localcode_jupyter.agent.placement import kept_id
from localcode_jupyter.conversation import ToolResult
from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output
from localcode_jupyter.kernel.magic import magic_for
from localcode_jupyter.kernel.panel.lasting import lasting_cell
from localcode_jupyter.kernel.panel.live_notebook import LiveNotebook
from localcode_jupyter.masking import mask
from localcode_jupyter.project.threads.records import Turn
from localcode_jupyter.safe_markdown import safe_markdown
from localcode_jupyter.syntax import agent_text
from localcode_jupyter.tools.base import Change
from localcode_jupyter.tools.cells import find_cell
from localcode_jupyter.tools.notebook import Delete, Insert, Rewrite
from localcode_jupyter.tools.outputs import COMMAND_FAILED
lazy from localcode_jupyter.kernel.panel.attach import FrontEnd


def keep_on_request(front: FrontEnd, tab: str, cell_id: str) -> None:
    """For the button. The cell may have run in an earlier kernel."""
    notebook = LiveNotebook(front.link)
    notebook.begin(tab)
    session = magic_for(front.shell).session
    source = find_cell(notebook.cells(), cell_id).source
    request = mask(parse_ask(agent_text(source) or "").text)
    found = session.store.find_cell(session.owner, cell_id, request)
    turns = session.store.load(found[0]).turns if found else []
    turn = next((turn for turn in turns if found and turn.id == found[1]), None)
    if turn is None or turn.request != request or turn.status == "running":
        raise ToolError("This cell has not been run as it now stands. Run it first.")
    session.undoable.append(keep_as_cells(notebook, cell_id, source, turn))


def keep_as_cells(notebook: LiveNotebook, cell_id: str, source: str, turn: Turn) -> Change:
    """The user's own code above and below a `%agent` line stays, in its order."""
    before, message, after = _around_message(source)
    cells = [Insert("markdown", _summary(turn), below=cell_id, id=kept_id(cell_id))]
    for cell in [*_code_cells(notebook, cell_id, message, turn), *[Insert("code", after)] * bool(after)]:
        cells.append(cell if cell.below else replace(cell, below=cells[-1].id))
    remainder = Rewrite(cell_id, source, before) if before else Delete(cell_id, source)
    return notebook.apply("Keep as cells", *cells, remainder)


def _around_message(source: str) -> list[str]:
    if agent_text(source) is not None:
        return ["", source, ""]
    parts = re.split(r"(?m)^(%agent[ \t].*)$", source)
    if len(parts) != 3 or source.count("%agent") > 1:
        raise ToolError("Only a cell with one message, outside any block, can be kept as cells.")
    return [part.strip("\n") for part in parts]


def _summary(turn: Turn) -> str:
    answer = (
        safe_markdown(turn.answer) if turn.status == "done" else f"*The turn {turn.status} before its end.*"
    )
    request = "\n".join(f"> {line}" for line in safe_markdown(turn.request).split("\n"))
    return f"{request}\n\n{answer}".rstrip()


def _code_cells(notebook: LiveNotebook, cell_id: str, source: str, turn: Turn) -> Iterator[Insert]:
    """In the order in which they ran: what followed the run of a cell further down goes below that cell."""
    cells, shown = notebook.cells(), _outputs_by_call(notebook.outputs(cell_id))
    lowest, below = cells.index(find_cell(cells, cell_id)), None
    for call, result in turn.steps:
        arguments = call.parsed_arguments
        outputs = shown[call.id].pop(0) if shown[call.id] else []
        if not result.ran:
            continue
        if call.name == "notebook" and arguments.get("action") == "run":
            with suppress(ToolError):
                place = cells.index(find_cell(cells, str(arguments.get("cell"))))
                if place > lowest:
                    lowest, below = place, cells[place].id
        elif call.name == "python" and (cell := _code_cell(arguments.get("code", ""), outputs, result)):
            yield replace(cell, below=below)
            below = None
    if name := parse_ask(agent_text(source) or "").to:
        yield Insert("code", f"{name} = {turn.answer!r}")


def _code_cell(code: str, outputs: list[Output], result: ToolResult) -> Insert | None:
    # An agent cell shows an error as text, and last. Code that failed with no line never began.
    if not result.is_error or not (start := re.search(r"(?m)^Line \d+:", result.text)):
        return lasting_cell(code, outputs) if not result.is_error or COMMAND_FAILED in result.text else None
    error = {
        "output_type": "error",
        "ename": "Error",
        "evalue": "",
        "traceback": [result.text[start.start() :]],
    }
    return lasting_cell(code, [*outputs[:-1], error])


def _outputs_by_call(outputs: Sequence[Output]) -> defaultdict[str, list[list[Output]]]:
    """The agent's own displays are marked. What lies between them came from a call. Ids can repeat."""
    shown: defaultdict[str, list[list[Output]]] = defaultdict(list)
    current: list[Output] = []
    for output in outputs:
        marks = output.get("metadata", {}).get("localcode")
        if marks is None:
            current.append(output)
        else:
            shown[marks.get("call", "")].append(current := [])
    return shown
