"""What is in a table, and what would trip up an analysis of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from localcode_jupyter.kit.tables import as_table, number_text
from localcode_jupyter.text import clip

MOST_COLUMNS = 40
PLACEHOLDERS = ["", "-", "?", "na", "n/a", "nan", "null", "none", "unknown"]
NUMBER = r"[-+(]?[$€£]?\s?\d[\d,. ]*\s?[%€)]?"
DATE = r"\d{4}-\d\d-\d\d.*|\d\d?[./-]\d\d?[./-](?:\d\d){1,2}(?: .*)?"


def profile_table(table: object) -> None:
    frame = as_table(table)
    columns = [(name, _countable(column)) for name, column in frame.items()]
    lines = [f"{len(frame):,} rows, {len(columns):,} columns."]
    lines += [
        f"- {name} ({column.dtype}): {_contents(column.dropna())}" for name, column in columns[:MOST_COLUMNS]
    ]
    if len(columns) > MOST_COLUMNS:
        lines.append(f"- and {len(columns) - MOST_COLUMNS:,} more columns")
    problems = [*_table_problems(frame, [column for _, column in columns])]
    problems += [f"{name} {problem}" for name, column in columns for problem in _column_problems(column)]
    lines.append(f"Problems ({len(problems)}):" if problems else "No problems found.")
    print("\n".join([*lines, *(f"- {problem}" for problem in problems[:MOST_COLUMNS])]))


def _countable(column: pd.Series[Any]) -> pd.Series[Any]:
    """Lists and dictionaries cannot be counted as they are."""
    if column.dtype != object:
        return column
    return column.map(lambda value: value if types.is_hashable(value) else str(value)).astype(object)


def _is_number(values: pd.Series[Any]) -> bool:
    return types.is_any_real_numeric_dtype(values)


def _contents(values: pd.Series[Any]) -> str:
    if values.empty:
        return "empty"
    if _is_number(values):
        facts = {"min": values.min(), "median": values.median(), "mean": values.mean(), "max": values.max()}
        return ", ".join(f"{name} {number_text(value)}" for name, value in facts.items())
    if types.is_datetime64_any_dtype(values):
        return f"{values.min()} to {values.max()}".replace(" 00:00:00", "")
    counts = values.value_counts()
    common = ", ".join(f"{clip(str(value), 30)!r} ({count:,})" for value, count in counts.head(3).items())
    return f"{(counts > 0).sum():,} different, most often {common}"


def _table_problems(frame: pd.DataFrame, columns: list[pd.Series[Any]]) -> Iterator[str]:
    if columns and (repeats := pd.concat(columns, axis="columns", ignore_index=True).duplicated().sum()):
        yield f"duplicate rows: {repeats:,}"
    for name in frame.columns[frame.columns.duplicated()].unique():
        yield f"several columns are named {name}"


def _column_problems(column: pd.Series[Any]) -> Iterator[str]:
    values = column.dropna()
    if missing := len(column) - len(values):
        yield f"is missing in {missing:,} of {len(column):,} rows"
    if len(values) > 1 and values.nunique() == 1:
        yield "has one value only"
    if _is_number(values):
        yield from _number_problems(values.astype(float))
    elif not values.empty:
        kind = types.infer_dtype(values.astype(object))
        if kind == "string":
            yield from _text_problems(values.astype(str).value_counts())
        elif kind in {"mixed", "mixed-integer"} and values.map(type).nunique() > 1:
            yield f"mixes types: {', '.join(sorted({type(value).__name__ for value in values}))}"


def _number_problems(values: pd.Series[float]) -> Iterator[str]:
    finite = values[np.isfinite(values)]
    if len(finite) < len(values):
        yield f"is infinite in {len(values) - len(finite):,} rows"
    low, high = finite.quantile([0.25, 0.75])
    far = finite[(finite < low - 3 * (high - low)) | (finite > high + 3 * (high - low))]
    if high > low and not far.empty:
        furthest = max(far.min(), far.max(), key=lambda value: abs(value - low))
        yield f"has values far from the rest: {len(far):,}, such as {number_text(furthest)}"


def _text_problems(counts: pd.Series[int]) -> Iterator[str]:
    folded = counts.index.str.strip().str.casefold()
    blank = folded.isin(PLACEHOLDERS)
    if blank.any():
        yield f"may use {counts.index[blank][0]!r} for a missing value: {counts[blank].sum():,} rows"
    for what, pattern in (("dates", DATE), ("numbers", NUMBER)):
        if counts[folded.str.fullmatch(pattern)].sum() > 0.8 * counts[~blank].sum():
            yield f"holds {what} as text"
            break
    if (again := folded.duplicated() & ~blank).any():
        first, second, *_ = counts.index[folded == folded[again][0]]
        yield f"spells one value in several ways, such as {clip(first, 30)!r} and {clip(second, 30)!r}"
