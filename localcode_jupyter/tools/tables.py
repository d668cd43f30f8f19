"""What the columns of a user's table hold."""

from dataclasses import dataclass
from typing import Literal

type Kind = Literal["integer", "fraction", "date", "date as text", "text", "other"]
FEW_CATEGORIES = 8


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    texts: tuple[str, ...] = ()
    """The distinct values in its first rows, if it holds text."""
    repeats: bool = False
    """One of those is in several rows."""

    @property
    def holds_dates(self) -> bool:
        return self.kind in ("date", "date as text")

    @property
    def holds_numbers(self) -> bool:
        return self.kind in ("integer", "fraction")

    @property
    def has_few_values(self) -> bool:
        return 0 < len(self.texts) <= FEW_CATEGORIES


@dataclass(frozen=True)
class Table:
    name: str
    library: str
    columns: list[Column]
    is_whole: bool
    """The first rows are all that it has."""

    def code_for(self, column: Column) -> str:
        return f"{self.name}[{column.name!r}]"
