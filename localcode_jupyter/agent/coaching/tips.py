"""What a small model needs right beside a request, since it overlooks what stands far above."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import tomlkit

from localcode_jupyter.agent.coaching.conditions import condition_in, dates_of, extreme_row_in
from localcode_jupyter.agent.coaching.tables import Table, likeliest, tables_in_view
from localcode_jupyter.agent.coaching.wording import FILE_NAME, only_looks, stems, wants_a_file
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.files import read_text

RULE = "You know: "
_MOST_RULES = 3
_LONGEST_RULE = 200


def tips_for(request: str, scope: Scope) -> str:
    tables = tables_in_view(scope)
    rules = (f"{RULE}{rule}" for rule in _rules(request, tables, scope.knowledge.standing_text))
    return "\n".join([*rules, *_recipes(request, [table for table in tables if table.library == "pandas"])])


def _rules(request: str, tables: list[Table], standing_text: str) -> list[str]:
    """The sentences of instructions and memory that share most words with the request.

    Names in the data do not count: a rule about some of a table's rows would be applied to every question.
    """
    wanted = stems(FILE_NAME.sub("", request)).difference(*(table.words for table in tables))
    sentences = (part.strip("-* ") for part in re.split(r"\n|(?<=\.) ", standing_text))
    shared = {
        sentence: len(stems(sentence) & wanted)
        for sentence in sentences
        if len(sentence) <= _LONGEST_RULE and not sentence.startswith("#") and not sentence.endswith(":")
    }
    return sorted(filter(shared.get, shared), key=shared.__getitem__, reverse=True)[:_MOST_RULES]


def _recipes(request: str, tables: list[Table]) -> Iterator[str]:
    values = {name: value for name, value in _values(request, tables) if value}
    for tip in _tips():
        if found := re.search(tip["when"], request, re.IGNORECASE):
            with suppress(KeyError):
                yield tip["say"].format(found[0], *found.groups(), **values)


def _values(request: str, tables: list[Table]) -> Iterator[tuple[str, str]]:
    if not wants_a_file(request):
        yield "file", next(filter(os.path.isfile, FILE_NAME.findall(request)), "")
    if not tables:
        return
    table = likeliest(tables, request)
    yield "table", table.name
    yield "extreme", extreme_row_in(request, table)
    if not any(each.name.lower() in ("year", "month") for each in table.columns):
        yield "dates", dates_of(table)
    if only_looks(request):
        yield "rows", condition_in(request, table)
        yield "join", _join(table, tables, stems(request))


def _join(table: Table, tables: list[Table], words: set[str]) -> str:
    """With a table that shares one column with it, if the request speaks of what only each of them has."""
    for other in tables:
        keys = {column.name for column in table.columns} & {column.name for column in other.columns}
        if len(keys) == 1 and words & (table.words - other.words) and words & (other.words - table.words):
            return f"{table.name}.merge({other.name}, on={keys.pop()!r})"
    return ""


@cache
def _tips() -> list[dict[str, str]]:
    return list(tomlkit.parse(read_text(Path(__file__).with_name("tips.toml"))).unwrap()["tip"])
