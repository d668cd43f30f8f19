"""Putting right the slips in a small model's code that have one sure cure. The user sees the mended code."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import replace

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit, is_new_version
from localcode_jupyter.agent.coaching.conditions import label_in
from localcode_jupyter.agent.coaching.mentions import Mentions, tables_in_view, tables_used_by
from localcode_jupyter.agent.coaching.wording import extreme_wanted, only_looks, stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage, ToolCall
from localcode_jupyter.tools.tables import FEW_CATEGORIES, Table

_USUAL_IMPORTS = {
    "pd": "import pandas as pd",
    "pl": "import polars as pl",
    "np": "import numpy as np",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
}
_COPY_METHODS = {"pandas": "copy", "polars": "clone"}
_CHANGE_IN_PLACE = {"insert", "pop", "update", "drop_in_place", "extend"}


def code_of(reply: AssistantMessage) -> str:
    return "".join(
        str(call.parsed_arguments.get("code", "")) for call in reply.calls if call.name == "python"
    )


def mended(reply: AssistantMessage, scope: Scope) -> AssistantMessage:
    if not (code := code_of(reply)):
        return reply
    request = scope.turn.request
    if (cell := cell_to_edit(scope)) and is_new_version(code, cell):
        edit = tool_call("notebook", action="edit", cell=cell.handle, source=code)
        return replace(reply, calls=(edit, tool_call("notebook", action="run", cell=cell.handle)))
    code = _on_real_tables(code, scope)
    tables = tables_used_by(code, scope)
    code = _in_their_columns(_with_real_dates(_spelt_as_asked(code, request, tables), tables), tables)
    code = _naming_the_extreme(_counting_rows(code, request), request)
    code = _naming_the_row(code, request, tables)
    if only_looks(request):
        code = _on_copies(code, scope)
    missing = sorted(scope.namespace.names_in(code).undefined & _USUAL_IMPORTS.keys())
    code = "\n".join([*(_USUAL_IMPORTS[name] for name in missing), code])
    return replace(reply, calls=(tool_call("python", code=code),))


def changed_names(code: str) -> set[str]:
    """The variables that `code` assigns, or changes in place in the usual ways."""
    return {name.id for name in map(_root, _changed_parts(_parse(code))) if isinstance(name, ast.Name)}


def tool_call(tool: str, **arguments: str) -> ToolCall:
    return ToolCall(tool, json.dumps(arguments, ensure_ascii=False))


def _on_real_tables(code: str, scope: Scope) -> str:
    """The model may call a table by a name from its examples."""
    for name in scope.namespace.names_in(code).undefined:
        labels = set(re.findall(rf"\b{name}\['([^']+)'\]", code))
        tables = tables_in_view(scope) if labels else []
        fitting = [each for each in tables if labels <= {column.name for column in each.columns}]
        if len(fitting) == 1:
            code = re.sub(rf"(?<![\w.'\"]){name}\b(?!['\"])", fitting[0].name, code)
    return code


def _in_their_columns(code: str, tables: list[Table]) -> str:
    """A category is looked for in the column that holds it."""
    for table in tables:
        for test in re.finditer(rf"\b{table.name}\['([^']+)'\] == '([^']+)'", code):
            holders = [column.name for column in table.columns if test[2] in column.texts]
            is_open = any(each.name == test[1] and len(each.texts) > FEW_CATEGORIES for each in table.columns)
            if len(holders) == 1 and not is_open:  # Among many values, it may be in a later row.
                code = code.replace(test[0], f"{table.name}[{holders[0]!r}] == {test[2]!r}")
    return code


def _naming_the_extreme(code: str, request: str) -> str:
    """Asked which group is the largest, the model prints how large."""
    tail = re.search(r"(?:value_counts|size|count|sum|mean|median)\(\)\.(?=m(?:ax|in)\(\)\)?$)", code)
    return f"{code[: tail.end()]}idx{code[tail.end() :]}" if tail and extreme_wanted(request) else code


def _naming_the_row(code: str, request: str, tables: list[Table]) -> str:
    """Asked which row or when, the model prints the row's number."""
    for table in tables:
        number = re.fullmatch(
            rf"print\(({table.name}\[[^()]*(?:\([^()]*\)[^()]*)*\]\.idxm(?:ax|in)\(\))\)", code
        )
        if number and "groupby" not in code and (label := label_in(Mentions(request, table))):
            return f"print({table.name}.loc[{number[1]}, {label.name!r}])"
    return code


def _spelt_as_asked(code: str, request: str, tables: list[Table]) -> str:
    """An old column keeps its own letter case, and a new one that which the user typed."""
    old = [column.name for table in tables for column in table.columns]
    typed = re.findall(r"(?<=\s)\w+", request)
    spellings = {name.lower(): name for name in [*typed, *old]}

    def respelt(label: re.Match[str]) -> str:
        is_meant = label[0] in old or (label[0] in typed and not only_looks(request))
        return label[0] if is_meant else spellings.get(label[0].lower(), label[0])

    return re.sub(r"""(?<=[\w\]]\[['"])\w+(?=['"]\])""", respelt, code) if tables else code


def _with_real_dates(code: str, tables: list[Table]) -> str:
    for table in tables:
        for column in table.columns:
            text = table.code_for(column)
            if column.kind == "date as text" and table.library == "pandas" and f"{text} = " not in code:
                code = code.replace(f"{text}.dt.", f"pd.to_datetime({text}).dt.")
    return code


def _counting_rows(code: str, request: str) -> str:
    """Asked how many rows, the model tallies some column of theirs that nobody spoke of."""
    if not re.match(r"(?i)how many\b(?!.*\b(?:different|distinct|unique|kinds|each|per|by)\b)", request):
        return code
    tally = re.search(r"(?<=\])\['([^']+)'\]\.(?:nunique|value_counts)\(\)(?=\)?$)", code)
    return code.replace(tally[0], ".shape[0]") if tally and not stems(tally[1]) & stems(request) else code


def _on_copies(code: str, scope: Scope) -> str:
    """On its way to an answer the model often cuts a table down or overwrites a column."""
    at_risk = changed_names(code) & scope.namespace.names_in(code).inputs
    tables = scope.namespace.tables(sorted(at_risk))
    if not tables:
        return code
    tree = _parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and any(node.id == table.name for table in tables):
            node.id = f"_{node.id}"
    copies = (f"_{table.name} = {table.name}.{_COPY_METHODS[table.library]}()" for table in tables)
    return "\n".join([*copies, ast.unparse(tree)])


def _parse(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _changed_parts(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(owner, method), _, keywords):
                if method in _CHANGE_IN_PLACE or any(word.arg == "inplace" for word in keywords):
                    yield owner
            case ast.expr() if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                yield node


def _root(node: ast.AST) -> ast.AST:
    return _root(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else node
