"""What a small model needs right beside a request, since it overlooks what stands far above."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import tomlkit

from localcode_jupyter.agent.coaching.conditions import condition_in, dates_of
from localcode_jupyter.agent.coaching.tables import Table, tables_among
from localcode_jupyter.agent.coaching.wording import only_looks, stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.files import read_text

_MOST_RULES = 3
_LONGEST_RULE = 200
_TABLES_CONSIDERED = 8


def tips_for(request: str, scope: Scope) -> str:
    return "\n".join([*_rules(request, scope), *_recipes(request, scope)])


def _recipes(request: str, scope: Scope) -> Iterator[str]:
    values = _values(request, scope)
    for tip in _tips():
        if tip.get("tool", "python") in scope.tools and (found := re.search(tip["when"], request, re.I)):
            with suppress(KeyError):
                yield tip["say"].format(found[0], *found.groups(), **values)


def _rules(request: str, scope: Scope) -> list[str]:
    """The sentences of instructions and memory that share most words with the request."""
    wanted = stems(request)
    sentences = (part.strip("-* ") for part in re.split(r"\n|(?<=\.) ", scope.knowledge.standing_text))
    shared = {
        sentence: len(stems(sentence) & wanted)
        for sentence in sentences
        if len(sentence) <= _LONGEST_RULE and not sentence.startswith("#") and not sentence.endswith(":")
    }
    best = sorted(filter(shared.get, shared), key=shared.__getitem__, reverse=True)
    return best[:_MOST_RULES]


def _values(request: str, scope: Scope) -> dict[str, str]:
    found = {"file": next(filter(os.path.isfile, re.findall(r"[\w./-]+\.\w+", request)), "")}
    if re.search(r"(?i)\b(?:save|export|write)\b", request):
        found = {}
    tables = tables_among(scope.namespace.names()[:_TABLES_CONSIDERED], scope.namespace)
    table = max(tables, key=lambda each: _fit(each, stems(request)), default=None)
    if table and table.library == "pandas":
        has_periods = any(
            each.name.lower() in ("year", "month") and not each.holds_dates for each in table.columns
        )
        found["table"] = table.name
        found["dates"] = "" if has_periods else dates_of(table)
        found["rows"] = condition_in(request, table) if only_looks(request) else ""
    return {name: value for name, value in found.items() if value}


def _fit(table: Table, words: set[str]) -> tuple[bool, int]:
    columns = stems(" ".join(column.name for column in table.columns))
    return bool(stems(table.name) & words), len(columns & words)


@cache
def _tips() -> list[dict[str, str]]:
    return list(tomlkit.parse(read_text(Path(__file__).with_name("tips.toml"))).unwrap()["tip"])
