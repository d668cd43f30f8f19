"""Objections to a small model's code, made before it runs. Each says what to do instead."""

import os
import re

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit, is_new_version
from localcode_jupyter.agent.coaching.mending import changed_names
from localcode_jupyter.agent.coaching.tables import Table, tables_among
from localcode_jupyter.agent.coaching.tips import RULE
from localcode_jupyter.agent.coaching.wording import only_asks, wants_a_change, wants_a_file
from localcode_jupyter.agent.scope import Scope

_NUMBER = re.compile(r"(?<![\w.,/-])\d+(?:\.\d+)?(?![\w%/-]|[.,]\d)")


def fault_in(code: str, scope: Scope) -> str:
    """Why this code must not run."""
    if not code:
        return ""
    for _, last in scope.turn.steps[-1:]:
        written = (call.parsed_arguments for call, result in scope.turn.steps[-2:] if result.digest)
        if any(str(each.get("code") or each.get("source")).endswith(code) for each in written):
            return "Write different code." if last.is_error else "Now answer in plain words, with no code."
    used = scope.namespace.names_in(code)
    its_own = scope.turn.circumstances.after.keys() - scope.turn.circumstances.before.keys()
    replaced = tables_among(used.assigned - its_own, scope.namespace)
    if replaced and not (tables_among(used.inputs, scope.namespace) or _names_a_file(code)):
        return f"Use {replaced[0].name}, which exists already. Do not create it."
    return ""


def doubt_about(code: str, scope: Scope) -> str:
    """Why this first step seems not to do what was asked."""
    if scope.turn.steps or not code:
        return ""
    request = scope.turn.request
    if cell := cell_to_edit(scope):
        whole = f"Reply with only this code, changed:\n{cell.source.strip()}"
        return "" if is_new_version(code, cell) else whole
    tables = tables_among(scope.namespace.names_in(code).inputs, scope.namespace)
    changes_nothing = tables and wants_a_change(request) and not changed_names(code)
    assign = f"Assign the result: {tables[0].name} = ..." if changes_nothing else ""
    return _ignored_data(code, request, tables) or _ignored_terms(code, scope) or assign


def _ignored_data(code: str, request: str, tables: list[Table]) -> str:
    for table in tables:
        for column in table.columns:
            if (
                column.holds_numbers
                and column.is_named_in(request)
                and column.name not in code
                and only_asks(request)
            ):
                return f"Use {table.name}[{column.name!r}]."
            for value in column.categories_in(request):
                if not re.search(rf"""['"]{re.escape(value)}['"]""", code):
                    return f"Use {table.name}[{column.name!r}] == {value!r}."
    return ""


def _ignored_terms(code: str, scope: Scope) -> str:
    """The numbers and the folder that the request names, or the rule that went with it."""
    request, tips = scope.turn.request, scope.turn.message.tips
    rule = tips.partition("\n")[0] if tips.startswith(RULE) else ""
    for number in _NUMBER.findall(f"{request} {rule}"):
        if number not in code and number not in ("0", "1") and "\n" not in request:
            return f"The code must use {number}."
    for folder in filter(os.path.isdir, re.findall(r"\w[\w-]*", rule) if wants_a_file(request) else ()):
        if folder not in code and "/" not in request:
            return f"The file's path must start with {folder}/"
    return ""


def _names_a_file(code: str) -> bool:
    return any(map(os.path.exists, re.findall(r"""['"]([^'"\n]+\.\w+)['"]""", code)))
