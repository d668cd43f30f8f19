"""Signs that a small model's first step does not do what was asked. Each says what to do instead."""

import re
from collections.abc import Iterator
from pathlib import Path

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit, is_new_version
from localcode_jupyter.agent.coaching.conditions import bounds_in, condition_in, reversed_by
from localcode_jupyter.agent.coaching.mending import changed_names, mended_code
from localcode_jupyter.agent.coaching.mentions import Mentions, tables_used_by
from localcode_jupyter.agent.coaching.skill_starts import skill_text
from localcode_jupyter.agent.coaching.tips import rules_for, tips_against
from localcode_jupyter.agent.coaching.wording import (
    FILE_NAME,
    names_given,
    only_looks,
    wants_a_change,
    wants_a_file,
    wants_a_removal,
)
from localcode_jupyter.agent.scope import Scope

_NUMBER = re.compile(r"(?<![\w.,/-])\d+(?:\.\d+)?(?![\w%/-]|[.,]\d)")
_TALLY = re.compile(r"(?i)count|^n$|^n_|num|freq")


def doubts_about(code: str, scope: Scope) -> list[str]:
    request = scope.turn.request
    if scope.turn.steps or not code:
        return []
    if skill_text(scope):
        return [f"Use the file name {name!r}." for name in FILE_NAME.findall(request) if name not in code]
    if cell := cell_to_edit(scope):
        return (
            []
            if is_new_version(code, cell)
            else [f"Reply with only this code, changed:\n{cell.source.strip()}"]
        )
    code = mended_code(code, scope)
    tables = tables_used_by(code, scope)
    mentioned = [Mentions(request, table) for table in tables]
    doubts = [doubt for each in mentioned for doubt in (*_wrong_rows(code, each), *_ignored_data(code, each))]
    doubts += tips_against(code, scope)
    if "\n" not in request:  # A longer one may hold pasted data.
        doubts += _ignored_terms(f"{code} {doubts}", scope)
    if tables and wants_a_change(request) and not changed_names(code):
        target = max(tables, key=lambda table: f"into {table.name}" in request)
        doubts.append(f"Assign the result: {target.name} = ...")
    return list(dict.fromkeys(doubts))


def _wrong_rows(code: str, mentions: Mentions) -> Iterator[str]:
    table, removes = mentions.table, wants_a_removal(mentions.request)
    rows = condition_in(mentions, in_full=True) if only_looks(mentions.request) else ""
    tests = [
        f"{table.code_for(column)} == {value!r}"
        for column, values in mentions.values.items()
        for value in values
        if not re.search(rf"""['"]{re.escape(value)}['"]""", code)
        and (len(values) == 1 or "groupby" not in code)
    ]
    bounds = [] if removes else bounds_in(mentions)  # To remove by a bound, right code tests its opposite.
    tests += [bound for bound in bounds if "".join(bound.split()[-2:]) not in code.replace(" ", "")]
    for test in tests:
        yield f"Select the rows with {table.name}[{rows}]" if rows else f"Use {test}."
    for test in reversed_by(code, mentions):
        yield f"Write {table.name} = {table.name}[~({test})]"
    for column in table.columns if table.is_whole else ():
        for value in re.findall(rf"{re.escape(table.code_for(column))} == '([^']+)'", code):
            if column.texts and value not in column.texts and " = " not in code:
                yield f"No row has {value!r} in {column.name!r}."


def _ignored_data(code: str, mentions: Mentions) -> Iterator[str]:
    table, looks = mentions.table, only_looks(mentions.request)
    if _miscounts(code, mentions):
        yield f"Use len({table.name}[...])."
    if new := [name for name in names_given(mentions.request) if f"{table.name}[{name!r}] = " in code]:
        old = {column.name for column in table.columns}
        if old.isdisjoint(new[-1:]) and any(f"{table.name}[{name!r}] = " in code for name in old):
            yield f"Write one line: {table.name}[{new[-1]!r}] = ..."
    for column, (word, *_) in mentions.columns.items() if looks else ():
        if not (
            column.holds_numbers or re.search(r"(?i)\b(?:which|what) $", mentions.request[: word.start()])
        ):
            continue
        counts_rows = (
            mentions.request[: word.start()].lower().endswith("many ") and word[0] != column.name.lower()
        )
        if column.name.lower() not in code.lower() and not counts_rows and word[0] != table.name:
            yield f"Use {table.code_for(column)}."


def _miscounts(code: str, mentions: Mentions) -> bool:
    """It tallies a value, or for a count of rows sums a column of fractions, that nobody spoke of."""
    if tallied := re.search(r"\]\.value_counts\(\)\['([^']+)'\]", code):
        return not any(tallied[1] in values for values in mentions.values.values())
    rows = rf"(?i)\bhow many (?:\w+ )?(?:rows|records|entries|{re.escape(mentions.table.name)})\b"
    return bool(re.search(rows, mentions.request)) and any(
        f"[{column.name!r}].sum()" in code
        for column in mentions.table.columns
        # With gaps in it, a column of counts is one of fractions too.
        if column.kind == "fraction" and column not in mentions.columns and not _TALLY.search(column.name)
    )


def _ignored_terms(code: str, scope: Scope) -> Iterator[str]:
    """The numbers, names and folder that the request gives, or the rule that went with it."""
    request = scope.turn.request
    rules = rules_for(request, scope)
    for number in _NUMBER.findall(" ".join([request, *rules[:1]])):
        if number not in code and number not in ("0", "1"):
            yield f"The code must use {number}."
    for name in names_given(request):
        if name.lower() not in code.lower():
            yield f"Use the name {name}."
    on_saving = " ".join(filter(wants_a_file, rules)) if wants_a_file(request) and "/" not in request else ""
    for word in re.findall(r"\w[\w-]*/?", on_saving):
        if (word.endswith("/") or Path(word).is_dir()) and word not in code:
            yield f"The file's path must start with {word.removesuffix('/')}/"
