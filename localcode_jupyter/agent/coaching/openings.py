"""Beginning a small model's reply for it. Told to act, it often only says that it will."""

import re
from importlib.util import find_spec

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit
from localcode_jupyter.agent.coaching.formulas import grouped_in, rows_in
from localcode_jupyter.agent.coaching.mending import tool_call
from localcode_jupyter.agent.coaching.mentions import Mentions, likeliest, tables_in_view, words_of
from localcode_jupyter.agent.coaching.tips import first_step_for
from localcode_jupyter.agent.coaching.wording import FILE_NAME, only_asks, stems, wants_a_chart, wants_a_fix
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import ToolCall
from localcode_jupyter.project.skills import SKILL_HEADING
from localcode_jupyter.syntax import SKILL_NAME
from localcode_jupyter.tools.tables import Table

CODE = "```python\n"

_REMEMBER = re.compile(
    r"(?i)(?:please |also |(?:from now on|going forward|in (?:the )?future),? )*"
    r"(?:(?:remember|(?:keep|bear) in mind|don'?t forget|make a note)"
    r"(?: that| to|[:,]|(?= (?:I|we|my|our)\b))"
    r"|(?:note )?for (?:future reference|the future|later)[:,]?(?: that)?) ((?:(?!\. )[^\n?])+)(?:\. [^?]*)?"
)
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
        result.is_error and result.ran and call.name == "python" for call, result in scope.turn.steps[-1:]
    )


def opening_for(scope: Scope) -> str:
    message, steps = scope.turn.message, scope.turn.steps
    if steps:
        return CODE if code_failed(scope) else f"{CODE}print(" * _has_only_prepared(scope)
    if scope.permissions.mode == "plan":
        return ""
    if "memory" in scope.tools and _FORGET.match(message.text):
        return f'{CODE}tools.memory(action="remove", old="'
    if blocks := _BLOCK.findall(message.context.partition(SKILL_HEADING)[2]):
        return CODE + _fixed_start(blocks, SKILL_NAME.sub("", message.text), tables_in_view(scope))
    if cell := cell_to_edit(scope):
        return CODE + _same_start(cell.source, message.text)
    if wants_a_fix(message.text) and not only_asks(message.text) and (error := scope.namespace.last_error()):
        return CODE + _same_start(error.removeprefix(CODE), message.text)
    if first_step_for(message.text, scope) or not any(
        stems(message.text) & words_of(each) for each in tables_in_view(scope)
    ):
        return ""
    if wants_a_chart(message.text) and find_spec("matplotlib"):
        return (
            f"{CODE}import matplotlib.pyplot as plt\n\n{_what_to_plot(message.text, tables_in_view(scope))}"
        )
    return f"{CODE}print(" * only_asks(message.text)


def _what_to_plot(request: str, tables: list[Table]) -> str:
    mentions = Mentions(request, likeliest(tables, request))
    if mentions.table.library != "pandas":
        return ""
    if grouped := grouped_in(mentions):
        return f"{grouped}.plot(kind="
    return f"{rows_in(mentions)}.plot(" if "[" in rows_in(mentions) else ""


def _same_start(source: str, request: str) -> str:
    """A new version sets the same variable, unless the request speaks of it."""
    start = re.match(r"(\w+) =", source)
    return start[0] if start and start[1] not in re.findall(r"\w+", request) else ""


def _has_only_prepared(scope: Scope) -> bool:
    """For a question, its one step made a table and showed nothing."""
    (call, result), *later = scope.turn.steps
    made = scope.namespace.names_in(str(call.parsed_arguments.get("code", ""))).assigned
    is_silent = any(result.text.startswith(f"{table.name}: ") for table in scope.namespace.tables(made))
    return is_silent and not later and only_asks(scope.turn.request)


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
