"""Putting right the slips in a small model's code that have one sure cure. The user sees the mended code."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import replace

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit, is_new_version
from localcode_jupyter.agent.coaching.formulas import label_in
from localcode_jupyter.agent.coaching.mentions import Mentions, tables_in_view, tables_used_by
from localcode_jupyter.agent.coaching.wording import extreme_wanted, names_given, only_looks, stems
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
    if (cell := cell_to_edit(scope)) and is_new_version(code, cell):
        edit = tool_call("notebook", action="edit", cell=cell.handle, source=code)
        return replace(reply, calls=(edit, tool_call("notebook", action="run", cell=cell.handle)))
    code = mended_code(code, scope)
    if only_looks(scope.turn.request):
        code = _on_copies(code, scope)
    missing = sorted(scope.namespace.names_in(code).undefined & _USUAL_IMPORTS.keys())
    code = "\n".join([*(_USUAL_IMPORTS[name] for name in missing), code])
    return replace(reply, calls=(tool_call("python", code=code),))


def mended_code(code: str, scope: Scope) -> str:
    request, code = (
        scope.turn.request,
        _on_real_tables(_printed_whole(_with_earlier_code(code, scope)), scope),
    )
    tables = tables_used_by(code, scope)
    code = _spelt_as_asked(code, request, tables)
    for table in tables:
        code = _with_real_dates(_in_their_columns(_with_real_labels(code, table), table), table)
        mentions = Mentions(request, table)
        code = _counting_rows(_assigned(_with_only_asked_tests(code, mentions)), mentions)
        code = _as_one_value(_naming_the_row(code, request, table), table)
    return _losing_nothing(_naming_the_extreme(code, request), request)


def changed_names(code: str) -> set[str]:
    """The variables that `code` assigns, or changes in place in the usual ways."""
    return {name.id for name in map(_root, _changed_parts(_parse(code))) if isinstance(name, ast.Name)}


def copied_names(code: str) -> list[str]:
    return re.findall(r"(?m)^_(\w+) = \1\.(?:copy|clone)\(\)$", code)


def tool_call(tool: str, **arguments: str) -> ToolCall:
    return ToolCall(tool, json.dumps(arguments, ensure_ascii=False))


def _with_earlier_code(code: str, scope: Scope) -> str:
    """A skill's line of `CODE` stands for the work just done, which the model cannot quote."""
    steps = (*reversed(turn.steps) for turn in reversed(scope.history))
    done = (
        call.parsed_arguments["code"]
        for call, result in steps
        if call.name == "python" and not result.is_error
    )
    return re.sub(
        r"(?m)^CODE$", lambda line: next(done, line[0]).replace("\\", "\\\\").replace('"""', '\\"' * 3), code
    )


def _printed_whole(code: str) -> str:
    """Begun with `print(`, it may close that bracket in mid-expression."""
    match _parse(code).body:
        case [ast.Expr(ast.Call(ast.Name("print")))]:
            return code
        case [ast.Expr()] if code.startswith("print("):
            return f"print({code.removeprefix('print')})"
    return code


def _on_real_tables(code: str, scope: Scope) -> str:
    """The model may call a table by a name from its examples."""
    for name in scope.namespace.names_in(code).undefined:
        labels = set(re.findall(rf"\b{name}\['([^']+)'\]", code))
        tables = tables_in_view(scope) if labels else []
        fitting = [each for each in tables if labels <= {column.name for column in each.columns}]
        if len(fitting) == 1:
            code = re.sub(rf"(?<![\w.'\"]){name}\b(?!['\"])", fitting[0].name, code)
    return code


def _with_real_labels(code: str, table: Table) -> str:
    """In place of a column it may read a category, or the start of the column's name."""
    made = set(re.findall(r"'([^']+)'(?:\] =[^=]|[,}])|(?<=[(,] )\b(\w+)=", code))
    for label in set(re.findall(rf"\b{table.name}\['([^']+)'\]", code)) - set(map("".join, made)):
        holders = [column for column in table.columns if label in column.texts]
        longer = [column for column in table.columns if column.name.startswith(f"{label}_")]
        if any(column.name == label for column in table.columns) or len(holders + longer) != 1:
            continue
        rows = (f"{table.name}[{table.code_for(column)} == {label!r}]" for column in holders)
        code = code.replace(f"{table.name}['{label}']", next(rows, "") or table.code_for(longer[0]))
    return code


def _in_their_columns(code: str, table: Table) -> str:
    """A category is looked for in the column that holds it."""
    for test in re.finditer(rf"\b{table.name}\['([^']+)'\] == '([^']+)'", code):
        holders = [column for column in table.columns if test[2] in column.texts]
        is_open = any(each.name == test[1] and len(each.texts) > FEW_CATEGORIES for each in table.columns)
        if len(holders) == 1 and (table.is_whole or not is_open):  # Else it may be in a later row.
            code = code.replace(test[0], f"{table.code_for(holders[0])} == {test[2]!r}")
    return code


def _with_only_asked_tests(code: str, mentions: Mentions) -> str:
    """It adds a second condition of its own making, like one in its examples."""
    spoken_of = {*mentions.columns, *mentions.values}
    for column in mentions.table.columns if mentions.is_all_understood else ():
        if column not in spoken_of and not column.holds_dates:
            test = rf"\({re.escape(mentions.table.code_for(column))} [<>=!]=? ('[^']*'|[\d.]+)\)"
            for found in re.finditer(rf" & {test}|{test} & ", code):
                if (found[1] or found[2]).strip("'") not in mentions.request:
                    code = code.replace(found[0], "")
    return code


def _assigned(code: str) -> str:
    """Since pandas 3, `inplace` on a column leaves its table as it was, and on a table it is deprecated."""
    call = r"(?m)^(?P<call>(?P<owner>\w+(?:\['[^']+'\])?)\.\w+\((?:(?!\)\.).)*?)(?:, )?inplace=True\)$"
    return re.sub(call, r"\g<owner> = \g<call>)", code)


def _as_one_value(code: str, table: Table) -> str:
    """The model would take the number of a single row for its value."""
    picks = re.fullmatch(rf"print\({table.name}(?:\.loc)?\[.* == .*'\]\)", code) and "idxm" not in code
    return (
        f"{code[:-1]}.squeeze())"
        if picks
        and table.library == "pandas"
        and not re.search(r"\w\(", code[6:].replace("to_datetime(", ""))
        else code
    )


def _losing_nothing(code: str, request: str) -> str:
    """A value that cannot be converted must fail, and not vanish."""
    is_meant = re.search(
        r"(?i)\b(?:coerce|invalid|bad|nan|nat|missing|null|can'?t|cannot|non-?\w+)\b", request
    )
    return code if is_meant else re.sub(r""", errors=['"]coerce['"]""", "", code)


def _naming_the_extreme(code: str, request: str) -> str:
    """Asked which group is the largest, the model prints how large."""
    tail = re.search(r"(?:value_counts|size|count|sum|mean|median)\(\)\.(?=m(?:ax|in)\(\)\)?$)", code)
    return f"{code[: tail.end()]}idx{code[tail.end() :]}" if tail and extreme_wanted(request) else code


def _naming_the_row(code: str, request: str, table: Table) -> str:
    """Asked which row or when, the model prints the row's number or its extreme value."""
    found = re.fullmatch(rf"print\(({table.name}\[.*'\])\.(?:idx)?(max|min)\(\)\)", code)
    label = label_in(Mentions(request, table))
    if found and label and not re.search(rf"groupby|\.loc|{re.escape(repr(label.name))}", code):
        return f"print({table.name}.loc[{found[1]}.idx{found[2]}(), {label.name!r}])"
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


def _with_real_dates(code: str, table: Table) -> str:
    for column in table.columns:
        text = table.code_for(column)
        if column.kind == "date as text" and table.library == "pandas" and f"{text} = " not in code:
            code = code.replace(f"{text}.dt.", f"pd.to_datetime({text}).dt.")
    return code


def _counting_rows(code: str, mentions: Mentions) -> str:
    """Asked how many rows, the model tallies some column of theirs that nobody spoke of."""
    request = mentions.request
    if not re.search(r"(?i)\bhow many\b(?!.*\b(?:different|distinct|unique|kinds|each|per|by)\b)", request):
        return code
    tally = re.search(r"(?<=\])\['([^']+)'\]\.(?:nunique|value_counts)\(\)(?=\)?$)", code)
    if (
        not tally
        or stems(tally[1]) & stems(request)
        or any(each.name == tally[1] for each in mentions.columns)
    ):
        return code
    return code.replace(tally[0], ".shape[0]")


def _on_copies(code: str, scope: Scope) -> str:
    """On its way to an answer the model often cuts a table down or overwrites a column."""
    at_risk = changed_names(code) & scope.namespace.names_in(code).inputs
    tables = scope.namespace.tables(sorted(at_risk))
    if not tables or _only_adds_as_asked(code, scope.turn.request, tables):
        return code
    tree = _parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and any(node.id == table.name for table in tables):
            node.id = f"_{node.id}"
    copies = (f"_{table.name} = {table.name}.{_COPY_METHODS[table.library]}()" for table in tables)
    return "\n".join([*copies, ast.unparse(tree)])


def _only_adds_as_asked(code: str, request: str, tables: list[Table]) -> bool:
    new = set(names_given(request)) - {column.name for table in tables for column in table.columns}
    allowed = {f"{table.name}[{label!r}]" for table in tables for label in new}
    return all(ast.unparse(part) in allowed for part in _changed_parts(_parse(code)))


def _parse(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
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
