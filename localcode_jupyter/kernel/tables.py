"""Looking into pandas and polars tables, without importing either."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from localcode_jupyter.masking import is_secret_name
from localcode_jupyter.tools.tables import Column, Kind, Table

_DATE = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|(?:\d\d?[ -])?[A-Z][a-z]{2}[ -](?:\d\d?,? )?\d{4}"
)
_KINDS: dict[str, Kind] = {"int": "integer", "uint": "integer", "float": "fraction", "date": "date"}
_MOST_ROWS = 5000
_MOST_COLUMNS = 100


def library_of(value: object) -> str:
    """Empty unless it is a table. A subclass of pandas' counts as one."""
    kinds = [(str(cls.__module__).partition(".")[0], cls.__name__) for cls in type(value).__mro__]
    return "pandas" if ("pandas", "DataFrame") in kinds else "polars" * (kinds[0] == ("polars", "DataFrame"))


def corner_of(table: Any, rows: int, columns: int) -> Iterable[tuple[object, Any]]:
    """The first columns' labels and first rows. By position, since labels may repeat."""
    if library_of(table) == "pandas":
        return list(table.iloc[:rows, :columns].items())
    return zip(table.columns[:columns], table.head(rows), strict=False)


def without_gaps(column: Any) -> Any:
    return column.dropna() if hasattr(column, "dropna") else column.drop_nulls()


def holds_dates_as_text(column: Any) -> bool:
    first = column.head(2).to_list()
    return bool(first) and all(type(value) is str and _DATE.match(value) for value in first)


def read_table(name: str, table: Any) -> Table:
    corner = corner_of(table, _MOST_ROWS, _MOST_COLUMNS)
    columns = [_column(label, values) for label, values in corner if type(label) is str]
    return Table(name, library_of(table), columns, is_whole=len(table) <= _MOST_ROWS)


def _column(label: str, values: Any) -> Column:
    dtype = re.match(r"u?int(?!erval)|float|date|", str(values.dtype).lower())
    if dtype and dtype[0]:
        return Column(label, _KINDS[dtype[0]])
    if holds_dates_as_text(values):
        return Column(label, "date as text")
    texts = Counter(value for value in values.to_list() if type(value) is str)
    if not texts or is_secret_name(label):
        return Column(label, "other")
    return Column(label, "text", tuple(texts), repeats=texts.total() > len(texts))
