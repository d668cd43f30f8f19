"""Commands that start, continue or take back work."""

from dataclasses import replace

from localcode_jupyter.agent.commands.invocation import Invocation
from localcode_jupyter.agent.permissions import confirm
from localcode_jupyter.errors import ToolError
from localcode_jupyter.markup import code_block, escape
from localcode_jupyter.project.instructions import instruction_target
from localcode_jupyter.project.survey import survey

_IRREVERSIBLE = {
    "python": "what its Python did to variables and files",
    "shell": "its commands",
    "mcp": "its MCP calls",
    "memory": "its changes to memory",
}


def resume(call: Invocation) -> None:
    call.session.resume(call.origin)


def undo(call: Invocation) -> str:
    session = call.session
    changes = session.undoable
    labels = "\n".join(change.label for change in changes)
    if changes and call.in_cell and not confirm(session.user, "Take these back?", labels):
        return "Nothing was taken back."
    lines = [] if changes else ["The last turn in this kernel left no cell edit or file write to take back."]
    while changes:
        try:
            changes[-1].revert()
        except (ToolError, OSError) as error:
            lines.append(f"Stopped at: {escape(changes[-1].label)}. {escape(str(error))}")
            break
        lines.append(f"Took back: {escape(changes.pop().label)}")
    ran = (
        {step.name for step, result in session.last_turn.steps if result.ran} if session.last_turn else set()
    )
    if lasting := [text for name, text in _IRREVERSIBLE.items() if name in ran]:
        lines.append(f"This cannot take back {', or '.join(lasting)}.")
    return "\n\n".join(lines)


def fix(call: Invocation) -> str | None:
    """The panel's Fix button names a cell."""
    session = call.session
    cell = next((cell for cell in session.notebook.cells() if call.argument in (cell.id, cell.handle)), None)
    if cell:
        errors = (output for output in session.notebook.outputs(cell.id) if output["output_type"] == "error")
        failure = "\n".join(f"{error['ename']}: {error['evalue']}" for error in errors)
        session.notebook.seen[cell.id] = cell.source
        text = f"Fix cell {cell.handle}.\n{code_block(cell.source, 'python')}\n{failure}"
    elif failure := session.namespace.last_error():
        text = f"Fix this error, and run the corrected code. {call.argument}\n{failure}"
    else:
        return "There is no recent error to fix."
    session.send(replace(call.origin, text=text.strip()))
    return None


def init(call: Invocation) -> None:
    session = call.session
    target = instruction_target(session.project)
    path = target.name if target.parent == session.project.folder else str(target)
    task = (
        f"Read {path}, then improve it with the edit tool"
        if target.exists()
        else f"Write {path} with the write tool"
    )
    text = (
        f"{survey(session.project)}\n\n{task}. It guides an assistant in this project: in under 30 lines, "
        "say what the project is for, where its data and outputs are, and its conventions. Use only facts "
        f"that you have seen, and read more files if you need to. Then sum up what you wrote. {call.argument}"
    )
    session.send(replace(call.origin, text=text.strip()))


def chat(call: Invocation) -> str:
    """The magic shows the panel itself, so this is reached only from inside one."""
    return "This is the chat panel."
