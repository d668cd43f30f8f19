"""Beginning a small model's reply for it. Told to act, it often only says that it will."""

import re
from importlib.util import find_spec

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit
from localcode_jupyter.agent.coaching.formulas import grouped_in, rows_in, values_in
from localcode_jupyter.agent.coaching.mentions import Mentions, likeliest, tables_in_view, words_of
from localcode_jupyter.agent.coaching.skill_starts import skill_is_done, skill_start
from localcode_jupyter.agent.coaching.tips import first_step_for
from localcode_jupyter.agent.coaching.wording import (
    only_asks,
    speaks_of_a_cell,
    stems,
    wants_a_chart,
    wants_a_file,
    wants_a_fix,
    wants_a_value,
    wants_an_explanation,
)
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.tools.tables import Table

CODE = "```python\n"

_FORGET = re.compile(r"(?i)(?:please )?forget (?:that|what)\b")
_WHOLE_LINE = re.compile(r"Use (\w+[.[].*\(\))")
_BY_TOOL = re.compile(r"(?m)^(?:Write (\S+) with the write tool|Read (\S+), then)")


def code_failed(scope: Scope) -> bool:
    """Only code is worth another guess: one at a memory entry or a file would hit another."""
    return any(
        result.is_error and result.ran and call.name == "python" for call, result in scope.turn.steps[-1:]
    )


def opening_for(scope: Scope) -> str:
    message, steps = scope.turn.message, scope.turn.steps
    if skill_is_done(scope):
        return "The"  # Left to itself, it goes on to do the same with every table.
    if code_failed(scope):
        return CODE + _fresh_start(scope)
    if steps:
        return f"{CODE}print(" * _has_only_prepared(scope)
    if scope.permissions.mode == "plan":
        return ""
    if "memory" in scope.tools and _FORGET.match(message.text):
        return f'{CODE}tools.memory(action="remove", old="'
    if start := skill_start(scope):
        return CODE + start
    if order := _BY_TOOL.search(message.text):
        return CODE + (
            f'tools.write(path={order[1]!r}, content="""'
            if order[1]
            else f"tools.read(path={order[2]!r})\n```"
        )
    if cell := cell_to_edit(scope):
        return CODE + _same_start(cell.source, message.text)
    if wants_an_explanation(message.text):
        return "This cell"
    if wants_a_fix(message.text) and not only_asks(message.text) and (error := scope.namespace.last_error()):
        return CODE + _same_start(error.removeprefix(CODE), message.text)
    return "" if first_step_for(message.text, scope) else _about_data(message.text, tables_in_view(scope))


def opening_from(tips: list[str], scope: Scope) -> str:
    """Where a tip is the whole line that answers the request. The model may pass over it a second time."""
    lines = [line[1] for line in map(_WHOLE_LINE.fullmatch, tips) if line]
    return f"{CODE}print({lines[0]})\n" if len(lines) == 1 and wants_a_value(scope.turn.request) else ""


def _fresh_start(scope: Scope) -> str:
    """After an error the model copies its own code, unless it is led elsewhere."""
    request, tables = scope.turn.request, tables_in_view(scope)
    if "Use matplotlib" in scope.turn.steps[-1][1].text and wants_a_chart(request):
        return "import matplotlib.pyplot as plt\n\nplt."
    if not tables or not wants_a_value(request):
        return ""
    mentions = Mentions(request, likeliest(tables, request))
    is_plain = mentions.table.library == "pandas" and not first_step_for(request, scope)
    return f"print({values_in(mentions)}" if is_plain and values_in(mentions) else ""


def _about_data(request: str, tables: list[Table]) -> str:
    if not any(stems(request) & words_of(table) for table in tables) or speaks_of_a_cell(request):
        return ""
    if wants_a_chart(request) and find_spec("matplotlib"):
        subject = _what_to_plot(Mentions(request, likeliest(tables, request)))
        return f"{CODE}import matplotlib.pyplot as plt\n\n{subject}"
    return f"{CODE}print(" if only_asks(request) else CODE * wants_a_file(request)


def _what_to_plot(mentions: Mentions) -> str:
    if mentions.table.library != "pandas":
        return ""
    if grouped := grouped_in(mentions):
        return f"{grouped}.plot(kind='"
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
