"""Making a tool's outcome safe and short enough to send."""

import re

from localcode_jupyter.agent.allocator import result_room
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import ToolCall, ToolResult
from localcode_jupyter.files import write_atomically
from localcode_jupyter.text import clip_middle, digest, without_colours
from localcode_jupyter.tools.base import Outcome

NO_OUTPUT = "Done, with no output."
_OBJECT_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def result_of(outcome: Outcome, call: ToolCall, scope: Scope) -> ToolResult:
    whole = scope.mask(without_colours(outcome.text))
    # An object's address differs in every kernel, and says nothing of the result.
    compared = digest(_OBJECT_ADDRESS.sub("", whole), *(image.base64 for image in outcome.images))
    # Told that a cell was added, a small model speaks of nothing else.
    untold = {change.label for change in outcome.changes if scope.turn.circumstances.coached}
    effects = "\n".join(line for line in outcome.effects if line not in untold)
    lines = [_shortened(whole, compared, scope), scope.mask(effects)]
    text = "\n".join(filter(None, lines)) or NO_OUTPUT
    return ToolResult(call.id, call.name, text, outcome.is_error, outcome.images, compared)


def _shortened(text: str, name: str, scope: Scope) -> str:
    room = result_room(scope.turn.circumstances.input_room)
    if len(text) <= room:
        return text
    path = scope.project.state / "tool_responses" / f"{name[:12]}.txt"
    try:
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)  # A cloned project may have a link here.
        write_atomically(path, text)
    except OSError as error:
        return clip_middle(text, room, f"; they could not be saved: {error.strerror}")
    return clip_middle(text, room, f"; all of it is in {scope.project.label(path)}")
