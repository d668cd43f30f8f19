"""Tables as the skills' scripts take them. Only those scripts import this, since it needs pandas."""

import pandas as pd

from localcode_jupyter.errors import ToolError


def as_table(value: object) -> pd.DataFrame:
    """A frame in which an index that means something, as after `groupby`, has become columns."""
    if hasattr(type(value), "to_pandas"):  # Polars, Arrow.
        value = value.to_pandas()  # type: ignore[attr-defined]
    if isinstance(value, pd.Series):
        value = value.to_frame("value" if value.name in (None, *value.index.names) else value.name)
    if not isinstance(value, pd.DataFrame):
        raise ToolError(
            f"A table must be a DataFrame variable, with no quotes, not a {type(value).__name__}."
        )
    table = value.set_axis([_one_name(name) for name in value.columns], axis="columns")
    only_counts_rows = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    repeats_columns = set(table.index.names) <= set(table.columns)
    return table.reset_index(drop=only_counts_rows or repeats_columns, allow_duplicates=True)


def _one_name(name: object) -> object:
    return " ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else name


def number_text(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 1 else f"{value:.3g}"
