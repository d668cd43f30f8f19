"""The user's tables, as their summaries show them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from localcode_jupyter.agent.coaching.wording import stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.tools.namespace import Namespace

_TABLES_IN_VIEW = 8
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

    @property
    def holds_numbers(self) -> bool:
        return self.holds_integers or "float" in self.kind.lower()

    @property
    def has_few_values(self) -> bool:
        return "…" not in self.samples

    def is_named_in(self, request: str) -> bool:
        return bool(stems(self.name)) and stems(self.name) <= stems(request)

    @property
    def categories(self) -> list[str]:
        return [value for value in re.findall(r"'([^']+)'(?!…)", self.samples) if len(value) > 2]

    def categories_in(self, request: str) -> list[str]:
        return [
            value for value in self.categories if re.search(rf"(?i)\b{re.escape(value)}s?\b(?!\.\w)", request)
        ]


@dataclass(frozen=True)
class Table:
    name: str
    library: str
    columns: list[Column]

    @property
    def words(self) -> set[str]:
        """Those of its name, its columns and its categories."""
        texts = (text for column in self.columns for text in (column.name, *column.categories))
        return stems(" ".join([self.name, *texts]))


def tables_among(names: Iterable[str], namespace: Namespace) -> list[Table]:
    return [
        Table(name, headline[1], [Column(*parts) for parts in _COLUMN.findall(summary)])
        for name, summary in namespace.summaries(names).items()
        if (headline := _HEADLINE.match(summary))
    ]


def tables_in_view(scope: Scope) -> list[Table]:
    return tables_among(scope.namespace.names()[:_TABLES_IN_VIEW], scope.namespace)


def likeliest(tables: list[Table], request: str) -> Table:
    """The one that the request names, else the one whose columns it speaks of most, else the first."""
    words = stems(request)
    return max(tables, key=lambda table: (bool(stems(table.name) & words), len(table.words & words)))
