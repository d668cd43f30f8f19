"""Beginning a small model's reply for it. Told to act, it often only says that it will."""

import re

from localcode_jupyter.agent.coaching.mending import tool_call
from localcode_jupyter.agent.coaching.tables import Table, likeliest, tables_in_view
from localcode_jupyter.agent.coaching.wording import FILE_NAME, only_asks, stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import ToolCall
from localcode_jupyter.project.skills import SKILL_HEADING
from localcode_jupyter.syntax import SKILL_NAME

CODE = "```python\n"

_REMEMBER = re.compile(r"(?i)(?:please |from now on,? )*remember(?: that| to|:) ((?:(?!\. )[^\n?])+)")
_FORGET = re.compile(r"(?i)(?:please )?forget (?:that|what)\b")
_BLOCK = re.compile(r"(?ms)^([^\n]*)\n\n?```python\n(.*?)\n```")
"""A skill's block, and the line that leads to it."""
_PLACEHOLDER = re.compile(r"\b[A-Z][A-Z_-]{3,}\b(?:\.\w+)?")
_FIRST_WORDS = re.compile(r"\s*\S*(?: \S+)?")


def dictated_call(scope: Scope) -> ToolCall | None:
    """What is to be remembered is saved in the user's own words."""
    dictated = _REMEMBER.fullmatch(scope.turn.request)
    if dictated and "memory" in scope.tools and not scope.turn.steps:
        return tool_call("memory", action="add", content=dictated[1])
    return None


def code_failed(scope: Scope) -> bool:
    """Only code is worth another guess: one at a memory entry or a file would hit another."""
    return any(
        result.is_error and result.digest and call.name == "python" for call, result in scope.turn.steps[-1:]
    )


def opening_for(scope: Scope) -> str:
    message, steps = scope.turn.message, scope.turn.steps
    if steps:
        return CODE if code_failed(scope) else ""
    if scope.permissions.mode == "plan":
        return ""
    if "memory" in scope.tools and _FORGET.match(message.text):
        return f'{CODE}tools.memory(action="remove", old="'
    if blocks := _BLOCK.findall(message.context.partition(SKILL_HEADING)[2]):
        return CODE + _fixed_start(blocks, SKILL_NAME.sub("", message.text), tables_in_view(scope))
    asks_about_data = only_asks(message.text) and any(
        stems(message.text) & each.words for each in tables_in_view(scope)
    )
    return f"{CODE}print(" if asks_about_data and "Start with" not in message.tips else ""


def _fixed_start(blocks: list[tuple[str, str]], request: str, tables: list[Table]) -> str:
    """The start of the block that fits best, up to where the model has something to decide."""
    words = stems(FILE_NAME.sub("", request))
    _, code = max(blocks, key=lambda block: len(stems(block[0]) & words))
    files, start, end = FILE_NAME.findall(request), "", 0
    for placeholder in _PLACEHOLDER.finditer(code):
        start, end = start + code[end : placeholder.start()], placeholder.end()
        if placeholder[0] == "TABLE" and tables:
            start += likeliest(tables, request).name
        elif "FILE." in placeholder[0] and files:
            start += files.pop(0)
        else:
            break
    if start:
        return start
    return re.findall(_FIRST_WORDS, code)[0] if re.search(r"\w", request) else f"{code}\n"
