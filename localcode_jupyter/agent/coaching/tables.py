"""The user's tables, as their summaries show them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from localcode_jupyter.agent.coaching.wording import stems
from localcode_jupyter.tools.namespace import Namespace

_HEADLINE = re.compile(r"\w+: (pandas|polars) DataFrame, ")
_COLUMN = re.compile(r"(?m)^  '(.+?)' \((.+?)\): (.*)$")


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    samples: str

    @property
    def holds_dates(self) -> bool:
        return self.kind.lower().startswith("date") or self.holds_dates_as_text

    @property
    def holds_dates_as_text(self) -> bool:
        return self.kind.endswith("dates as text")

    @property
    def holds_integers(self) -> bool:
        return "int" in self.kind.lower()

    def categories_in(self, request: str) -> list[str]:
        values = (value for value in re.findall(r"'([^']+)'(?!…)", self.samples) if len(value) > 2)
        return [value for value in values if re.search(rf"(?i)\b{re.escape(value)}\b", request)]


@dataclass(frozen=True)
class Table:
    name: str
    library: str
    columns: list[Column]

    @property
    def words(self) -> set[str]:
        return stems(" ".join([self.name, *(column.name for column in self.columns)]))


def tables_among(names: Iterable[str], namespace: Namespace) -> list[Table]:
    return [
        Table(name, headline[1], [Column(*parts) for parts in _COLUMN.findall(summary)])
        for name, summary in namespace.summaries(names).items()
        if (headline := _HEADLINE.match(summary))
    ]


def likeliest(tables: list[Table], request: str) -> Table:
    """The one that the request names, else the one whose columns it speaks of most, else the first."""
    words = stems(request)
    return max(tables, key=lambda table: (bool(stems(table.name) & words), len(table.words & words)))
