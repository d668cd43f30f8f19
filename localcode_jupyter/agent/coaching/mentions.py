"""The tables, columns and values that a request speaks of."""

import re
from functools import cached_property

from localcode_jupyter.agent.coaching.wording import FILE_NAME, stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.tools.tables import Column, Table

_TABLES_IN_VIEW = 8
_LONGEST_UNIT = 7
_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s|y|ies)$")
# As in "windy", "Chinese" and "Tuesdays".
_DERIVED = r"(?:e?s|[gn]?y|ese|i?an|n|ern|(?:s|nes|r|rs|ur)?days?)?"
_PLAIN_WORD = re.compile(  # As `stems` leaves them.
    "above|altogether|among|average|avg|been|below|calculate|compute|count|data|day|doe|entrie|fewer|find|get"
    "|give|got|greater|had|higher|highest|know|largest|least|les|like|lower|lowest|max|maximum|mean|median|min"
    "|minimum|more|most|much|number|observation|over|overall|per|percent|percentage|please|record|row|share|show"
    "|smallest|sum|table|tell|than|total|under|value|when|where|whose|would"
)
_EVERYDAY_WORDS = {"all", "and", "any", "none", "not", "other", "the", "total", "yes"}


class Mentions:
    def __init__(self, request: str, table: Table) -> None:
        self.request = FILE_NAME.sub(lambda name: " " * len(name[0]), request)
        self.table = table

    @cached_property
    def columns(self) -> dict[Column, list[re.Match[str]]]:
        """Each that is named, whole or in a way that fits no other, with the words that name it."""
        words = list(re.finditer(r"[^\W_]+", self.request))
        found = {column: _naming(column, words) for column in self.table.columns}
        said = {column: {word[0] for word in each} for column, each in found.items()}
        return {
            column: each
            for column, each in found.items()
            if each
            and not any(said[column] < said[other] for other in found)
            and (
                len(said[column]) >= len(_parts(column.name))
                or not any(said[column] == said[other] for other in found if other != column)
            )
        }

    @cached_property
    def values(self) -> dict[Column, list[str]]:
        """A value that several columns hold belongs to the one that is named, else to the first."""
        found: dict[Column, list[str]] = {}
        folded, taken = self.request.lower(), {self.table.name}
        for column in sorted(self.table.columns, key=lambda column: column not in self.columns):
            texts = (text for text in column.texts if text.lower() in folded and text not in taken)
            if named := [text for text in texts if self._names_value(text, column)]:
                found[column] = [
                    text
                    for text in named
                    if not any(f" {text} " in f" {other} " != f" {text} " for other in named)
                ]
                taken.update(named)
        # In "the sales by kind", a kind called "sale" picks no rows.
        return {column: named for column, named in found.items() if column not in self.groups or named[1:]}

    @property
    def measures(self) -> list[Column]:
        return [column for column in self.columns if column.holds_numbers]

    @property
    def groups(self) -> list[Column]:
        """Those that it goes by, as in "per team" or "over time"."""
        leads = {column: self.request[: words[0].start()] for column, words in self.columns.items()}
        return [
            column
            for column in leads
            if re.search(r"(?i)\b(?:each|per|by|every|over|against) $", leads[column])
        ]

    @property
    def other_words(self) -> str:
        """The request less its columns, so that one called `total_due` does not ask for a sum."""
        text = self.request
        for word in (*words for words in self.columns.values()):
            text = f"{text[: word.start()]}{'_' * len(word[0])}{text[word.end() :]}"
        return text

    @property
    def is_all_understood(self) -> bool:
        """No word is left from which a further condition could be inferred, as 'F' is from "women"."""
        values = (*named for named in self.values.values())
        known = stems(" ".join([self.table.name, *values]))
        left = (word for word in stems(self.other_words) if not word.startswith(tuple(known)))
        return all(word.isdigit() or _PLAIN_WORD.fullmatch(word) for word in left)

    def _names_value(self, text: str, column: Column) -> bool:
        """Among many values some are everyday words, so there a single word must be spelt exactly."""
        is_distinct = len(text) > 2 and text.lower() not in _EVERYDAY_WORDS
        if is_distinct and (column.has_few_values or " " in text.strip()):
            return bool(re.search(rf"(?i)(?<!\w){re.escape(text)}{_DERIVED}(?!\w)", self.request))
        is_word = text != text.lower() and text != "I"
        return is_word and bool(re.search(rf"""(?<=[^.?!][ '"]){re.escape(text)}(?!\w)""", self.request))


def tables_in_view(scope: Scope) -> list[Table]:
    return scope.namespace.tables(scope.namespace.names()[:_TABLES_IN_VIEW])


def tables_used_by(code: str, scope: Scope) -> list[Table]:
    return scope.namespace.tables(sorted(scope.namespace.names_in(code).inputs))


def words_of(table: Table) -> set[str]:
    """Those of its name, its columns and its categories."""
    categories = (text for column in table.columns if column.has_few_values for text in column.texts)
    names = (*_parts(column.name) for column in table.columns)
    return stems(" ".join([table.name, *names, *categories]))


def likeliest(tables: list[Table], request: str) -> Table:
    """The one that the request names, else the one whose columns it speaks of most, else the first."""
    words = stems(request)
    return max(tables, key=lambda table: (bool(stems(table.name) & words), len(words_of(table) & words)))


def _parts(name: str) -> list[str]:
    parts = [part.lower() for part in _PART.findall(name)]
    return [part for part in parts if stems(part) and part != "per"] or [name.lower()]


def _naming(column: Column, words: list[re.Match[str]]) -> list[re.Match[str]]:
    """Nothing unless the name's first part or a long one is there: the rest is often a unit."""
    parts = _parts(column.name)
    telling = [parts[0], *(part for part in parts if len(part) > _LONGEST_UNIT)]
    if not any(_stands_for(part, word[0].lower()) for part in telling for word in words):
        return []
    return [word for word in words if any(_stands_for(part, word[0].lower()) for part in parts)]


def _stands_for(part: str, word: str) -> bool:
    """`temp` stands for "temperature", but `low` not for "lowest"."""
    is_short_for = len(word) > len(part) + 2 > 4 and word.startswith(part) and not word.endswith("est")
    return is_short_for or _ENDING.sub("", part) == _ENDING.sub("", word)
