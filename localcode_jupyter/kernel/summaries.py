"""Describing a value in a few lines, without running any code of its own.

A `repr` may raise, never end, or start a query. So only types that we know are looked into.
"""

import inspect
from itertools import islice
from types import FunctionType
from typing import Any

from localcode_jupyter.kernel.tables import corner_of, holds_dates_as_text, library_of, without_gaps
from localcode_jupyter.masking import MASK, is_secret_name, mask
from localcode_jupyter.text import clip
from localcode_jupyter.tools.tables import FEW_CATEGORIES

_PLAIN_MODULES = {"datetime", "decimal", "fractions", "pathlib", "uuid"}
_PLAIN_TYPES = {"Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType"}
_LARGEST_SORTED_SET = 1000
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
_LONGEST_VALUE = 40
_LONGEST_TEXT = 120
_ITEMS_SHOWN = 5
_VALUES_SHOWN = 2
_COLUMNS_DESCRIBED = 24
_LONGEST_COLUMN_LIST = 600
_ROWS_SAMPLED = 2000


def summarize(name: str, value: object) -> str:
    try:
        return "\n  ".join([headline(name, value), *_columns(value)])
    except Exception:  # noqa: BLE001 - one bad value must not hide the others
        return headline(name, value)


def headline(name: str, value: object) -> str:
    if is_secret_name(name) and type(value) in (str, bytes):
        return f"{name}: {MASK}"
    try:
        return f"{name}: {_describe(value)}"
    except Exception:  # noqa: BLE001 - one bad value must not hide the others
        return f"{name}: {type(value).__name__}"


def table_shape(value: Any) -> tuple[int, list[str]] | None:
    """The row count and the column labels of a table."""
    return (len(value), [_literal(label) for label in value.columns]) if library_of(value) else None


def empty_columns(value: object) -> frozenset[str]:
    corner = corner_of(value, _ROWS_SAMPLED, _COLUMNS_DESCRIBED) if library_of(value) else ()
    return frozenset(
        _literal(label) for label, column in corner if len(column) and not len(without_gaps(column))
    )


def _kind(value: object) -> str:
    """The library and name of its type."""
    if library := library_of(value):
        return f"{library} DataFrame"
    kind = f"{str(type(value).__module__).partition('.')[0]} {type(value).__name__}"
    return kind.removeprefix("builtins ").removeprefix("__main__ ")


def _describe(value: Any) -> str:
    kind = _kind(value)
    if library_of(value):
        return f"{kind}, {value.shape[0]:,} rows x {value.shape[1]:,} columns{_index_note(value, kind)}"
    if kind in ("pandas Series", "polars Series"):
        return (
            f"{kind} of {len(value):,} {value.dtype}{_index_note(value, kind)}: {_samples(value, len(value))}"
        )
    if kind == "numpy ndarray":
        return f"numpy array of {value.dtype}, shape {value.shape}: {_joined(value.flat, value.size)}"
    if type(value) is FunctionType:
        return f"function({', '.join(inspect.signature(value, follow_wrapped=False).parameters)})"
    if type(value) in _BRACKETS:
        return f"{kind} of {len(value):,} = {_literal(value)}"
    literal = _literal(value, _LONGEST_TEXT)
    return kind if literal.startswith("<") else f"{kind} = {literal}"


def _index_note(table: Any, kind: str) -> str:
    if not kind.startswith("pandas") or (table.index.dtype.kind == "i" and table.index.name is None):
        return ""
    names = ", ".join(_literal(name) for name in table.index.names if name is not None)
    return f", indexed by {names or table.index.dtype} ({_joined(table.index[:3], len(table))})"


def _columns(value: Any) -> list[str]:
    if not library_of(value):
        return []
    lines = [
        f"{_literal(label)} ({_column_kind(column)}): "
        + (MASK if isinstance(label, str) and is_secret_name(label) else _samples(column, len(value)))
        for label, column in corner_of(value, _ROWS_SAMPLED, _COLUMNS_DESCRIBED)
    ]
    if others := list(value.columns[_COLUMNS_DESCRIBED : _COLUMNS_DESCRIBED + 200]):
        labels = clip(", ".join(map(_literal, others)), _LONGEST_COLUMN_LIST)
        lines.append(f"and {value.shape[1] - _COLUMNS_DESCRIBED:,} more: {labels}")
    return lines


def _column_kind(column: Any) -> str:
    return clip(str(column.dtype), _LONGEST_VALUE) + ", dates as text" * holds_dates_as_text(column)


def _samples(column: Any, length: int) -> str:
    """All the values of a small set of categories, since code must spell them exactly; else a few."""
    head = column.head(_ROWS_SAMPLED)
    present = without_gaps(head)
    values = present.head(_VALUES_SHOWN).to_list()
    if values and all(type(value) in (str, bool) for value in values):
        distinct = list(dict.fromkeys(value for value in present.to_list() if type(value) in (str, bool)))
        if len(distinct) <= FEW_CATEGORIES:
            values, length = distinct, len(distinct) + (length > len(head))
    return _listed([_literal(value) for value in values], length) + " (some missing)" * (
        len(present) < len(head)
    )


def _joined(items: Any, length: int) -> str:
    return _listed([_literal(item, depth=1) for item in islice(items, _ITEMS_SHOWN)], length)


def _listed(shown: list[str], length: int) -> str:
    return ", ".join(shown + ["…"] * (length > len(shown)))


def _literal(value: Any, limit: int = _LONGEST_VALUE, depth: int = 2) -> str:
    cls = type(value)
    module = str(cls.__module__).partition(".")[0]
    if cls in (str, bytes):
        return repr(value) if len(value) <= limit else _start_of(value, limit)
    if cls is float:
        return repr(float(f"{value:.10g}"))
    if cls in (bool, complex, type(None), range) or (cls is int and value.bit_length() < 256):
        return repr(value)
    if cls in _BRACKETS:
        return _container(value, depth)
    if module == "numpy" and getattr(value, "shape", None) == ():
        return str(value) if value.dtype.kind in "mMf" else _literal(value.item(), limit)
    if module in _PLAIN_MODULES or (module == "pandas" and cls.__name__ in _PLAIN_TYPES):
        return clip(str(value).removesuffix(" 00:00:00"), limit)
    return f"<{cls.__name__}>"


def _start_of(text: str | bytes, limit: int) -> str:
    # Masked first: a cut could leave half of a secret, which no pattern would know.
    start = mask(text[: limit + 400]) if isinstance(text, str) else text
    return f"{start[:limit]!r}…"


def _container(value: Any, depth: int) -> str:
    if not depth:
        items = []
    elif type(value) is dict:
        items = [_entry(key, item, depth - 1) for key, item in islice(value.items(), _ITEMS_SHOWN)]
    elif type(value) in (set, frozenset):  # Its order differs in every kernel, which would spoil a replay.
        items = sorted(_literal(item, depth=0) for item in value) if len(value) <= _LARGEST_SORTED_SET else []
    else:
        items = [_literal(item, depth=depth - 1) for item in value[:_ITEMS_SHOWN]]
    brackets = _BRACKETS[type(value)]
    return f"{brackets[0]}{_listed(items[:_ITEMS_SHOWN], len(value))}{brackets[1]}"


def _entry(key: object, item: object, depth: int) -> str:
    hidden = type(key) is str and is_secret_name(key)
    return f"{_literal(key, depth=0)}: {MASK if hidden else _literal(item, depth=depth)}"
