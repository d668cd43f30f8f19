"""What a small model needs right beside a request, since it overlooks what stands far above."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from localcode_jupyter.agent.coaching.conditions import condition_in, dates_of, sole_condition_in
from localcode_jupyter.agent.coaching.formulas import (
    distinct_in,
    extreme_in,
    few_rows_in,
    grouped_in,
    merge_in,
    values_in,
)
from localcode_jupyter.agent.coaching.mentions import Mentions, likeliest, tables_in_view, words_of
from localcode_jupyter.agent.coaching.wording import (
    FILE_NAME,
    names_given,
    only_looks,
    speaks_of_a_cell,
    stems,
    wants_a_file,
)
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.files import read_text
from localcode_jupyter.text import clip
from localcode_jupyter.tools.tables import Table

_MOST_RULES = 3
_LONGEST_RULE = 200
_LONGEST_REQUEST = 600
_DRESSED_NUMBER = re.compile(r" *-?[$€£]? ?-?\d+(?:,\d{3})*(?:\.\d+)? ?(?:[%$€£]|[a-z]{2,3})? *")


def tips_for(request: str, scope: Scope) -> str:
    if len(request) > _LONGEST_REQUEST:
        return ""
    if speaks_of_a_cell(request):
        return "".join(
            f"That cell is:\n{clip(cell.source, _LONGEST_REQUEST)}"
            for cell in scope.notebook.cells()
            if cell.selected
        )
    rules = (f"You know: {rule}" for rule in rules_for(request, scope))
    recipes = (text for tip, text in _recipes(request, scope) if "unless" not in tip)
    return "\n".join([*rules, *recipes])


def tips_against(code: str, scope: Scope) -> list[str]:
    """Those that are held back until the code shows the need: a needless tip can lead the model astray."""
    recipes = _recipes(scope.turn.request, scope)
    return [text for tip, text in recipes if not re.search(tip.get("unless", ""), code)]


def first_step_for(request: str, scope: Scope) -> str:
    """The line that reads the file, or joins the tables, that the request is about."""
    return next((text for tip, text in _recipes(request, scope) if tip.get("first")), "")


def rules_for(request: str, scope: Scope) -> list[str]:
    """The sentences of instructions and memory that share most words with the request.

    Names in the data do not count: a rule about some of a table's rows would be applied to every question.
    """
    endings = " ".join(f"{name.rpartition('.')[2]} file" for name in FILE_NAME.findall(request))
    wanted = stems(f"{FILE_NAME.sub('', request)} {endings}").difference(
        *map(words_of, tables_in_view(scope))
    )
    sentences = (part.strip("-* ") for part in re.split(r"\n|(?<=\.) ", scope.knowledge.standing_text))
    shared = {
        sentence: len(stems(FILE_NAME.sub("", sentence)) & wanted)
        for sentence in sentences
        if len(sentence) <= _LONGEST_RULE and not sentence.startswith("#") and not sentence.endswith(":")
    }
    return sorted(filter(shared.get, shared), key=shared.__getitem__, reverse=True)[:_MOST_RULES]


def _recipes(request: str, scope: Scope) -> Iterator[tuple[dict[str, str], str]]:
    tables = [table for table in tables_in_view(scope) if table.library == "pandas"]
    mentions = Mentions(request, likeliest(tables, request)) if tables else None
    values = {**_files(request), **(dict(_data(mentions, tables)) if mentions else {})}
    values = {"values": "", **{name: value for name, value in values.items() if value}}
    for tip in _tips():
        words = mentions.other_words if mentions and "unless" in tip else request
        if found := re.search(tip["when"], words, re.IGNORECASE):
            with suppress(KeyError):
                yield tip, tip["say"].format(found[0], *found.groups(), **values)


def _files(request: str) -> dict[str, str]:
    names = FILE_NAME.findall(request)
    if wants_a_file(request):
        return {"target": next(reversed(names), "")}
    variable = next(iter(names_given(request)), "data")
    return {"file": next(filter(os.path.isfile, names), ""), "variable": variable}


def _data(mentions: Mentions, tables: list[Table]) -> Iterator[tuple[str, str]]:
    table, request = mentions.table, mentions.request
    looks, formula = only_looks(request), extreme_in(mentions) or few_rows_in(mentions)
    yield "table", table.name
    yield "condition", sole_condition_in(mentions) or "condition"
    yield "formula", formula
    yield "distinct", distinct_in(mentions)
    yield "grouped", grouped_in(mentions) * looks
    yield "rows", condition_in(mentions) * (looks and not formula)
    yield "join" if looks else "merge", merge_in(request, table, tables)
    yield from dict.fromkeys(("values", "amounts"), values_in(mentions) * looks).items()
    for column, named in mentions.values.items():
        yield "others", f"{table.code_for(column)} != {named[0]!r}"
    for column in mentions.columns:
        if column.texts and all(map(_DRESSED_NUMBER.fullmatch, column.texts)):
            yield "digits", f"{table.code_for(column)}.str.replace('[^0-9.-]', '', regex=True)"
    if not any(each.name.lower() in ("year", "month") for each in table.columns):
        yield "dates", dates_of(table)


@cache
def _tips() -> list[dict[str, str]]:
    return list(tomllib.loads(read_text(Path(__file__).with_name("tips.toml")))["tip"])
