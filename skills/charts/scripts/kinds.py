"""Each kind of chart. Each draws and labels it, and says in words what it shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.results import one_of
from localcode_jupyter.kit.tables import as_table, number_text

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777", "#000000"]
"""Okabe and Ito's, which colour-blind readers can tell apart."""
STYLE: dict[Any, Any] = {
    "figure.figsize": (8, 4.5),
    "figure.constrained_layout.use": True,
    "savefig.bbox": "standard",
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "date.converter": "concise",
    "text.parse_math": False,  # Or two prices in a label would be read as a formula.
}
MOST_CATEGORIES = 30
MOST_TICKS = 12
MISSING = "(missing)"


@dataclass(frozen=True)
class Plot:
    rows: pd.DataFrame
    """The columns x, y and by, whatever the user calls them."""
    x: str
    y: str | None
    how: str
    by: str | None

    @classmethod
    def of(cls, value: object, x: str | None, y: str | None, how: str, by: str | None) -> Plot:
        table = as_table(value).rename(columns=str)
        if x is None and len(table.columns) <= 2:
            x, y = [*table.columns, None][:2] if y is None else (table.columns[0], y)
        for name in (x, *filter(None, (y, by))):
            one_of(name, table.columns, "column")
        one_of(how, ("sum", "mean", "median", "min", "max", "count"), "`how`")
        if table.empty:
            raise ToolError("The table has no rows to draw.")
        groups = _labels(table[by]) if by else ""
        rows = pd.DataFrame({"x": _dated(table[x]), "y": table[y] if y else 1, "by": groups})
        if rows["by"].nunique() > len(COLOURS):
            raise ToolError(f"{by} has too many values for colours. Keep {len(COLOURS)}, or leave `by` out.")
        return cls(rows, str(x), y, how if y else "count", by)

    def numbers(self, axis: str) -> pd.Series[Any]:
        name = self.x if axis == "x" else self.y
        if name is None:
            raise ToolError("This kind of chart needs `y`.")
        if not pd.api.types.is_numeric_dtype(self.rows[axis]):
            raise ToolError(f"{name} does not hold numbers. Choose another {axis}, or convert it first.")
        return self.rows[axis].astype(float)

    def summed(self) -> tuple[pd.DataFrame, str]:
        """A row for each x and a column for each colour, with a name for the values."""
        rows = self.rows if self.how == "count" else self.rows.assign(y=self.numbers("y"))
        groups = rows.groupby(["x", "by"], observed=True, dropna=False)["y"]
        values = groups.sum(min_count=1) if self.how == "sum" else groups.agg(self.how)
        plain = self.how != "count" and len(values) == len(rows)
        name = str(self.y) if plain else f"{self.how.capitalize()} of {self.y or 'rows'}"
        return values.unstack().astype(float), name


def bar(axes: Axes, plot: Plot) -> str:
    values, name = plot.summed()
    if values.index.dtype == object or isinstance(values.index.dtype, pd.StringDtype):
        values = values.loc[values.sum(axis="columns").sort_values(ascending=False).index]
    if len(values) > MOST_CATEGORIES:
        raise ToolError(
            f"{plot.x} has {len(values)} values, too many for bars. Keep the largest, or use a line."
        )
    labels, height = _labels(values.index.to_series()), 0.8 / len(values.columns)
    sideways = sum(map(len, labels)) > 60 or values.size > 10
    if sideways:
        axes.invert_yaxis()
        cast(Figure, axes.figure).set_figheight(max(4.5, 0.2 * values.size + 1))
    for index, (group, column) in enumerate(values.items()):
        places = np.arange(len(values)) - 0.4 + height * (index + 0.5)
        bars = (axes.barh if sideways else axes.bar)(places, column, height, label=group)
        axes.bar_label(bars, ["" if pd.isna(value) else number_text(value) for value in column], padding=2)
    (axes.yaxis if sideways else axes.xaxis).set_ticks(range(len(values)), labels)
    (axes.set_xmargin if sideways else axes.set_ymargin)(0.18 if sideways else 0.1)
    _label(axes, plot, f"{name} by {plot.x}", *((name, plot.x) if sideways else (plot.x, name)))
    return _in_words(values, name)


def line(axes: Axes, plot: Plot) -> str:
    values, name = plot.summed()
    values = values[values.index.notna()]
    places = values.index
    if not isinstance(places, pd.DatetimeIndex) and not pd.api.types.is_numeric_dtype(places):
        if not isinstance(places, pd.CategoricalIndex):  # Names, such as months, keep the table's order.
            values = values.loc[plot.rows["x"].dropna().unique()]
        places = pd.RangeIndex(len(values))
        step = math.ceil(len(values) / MOST_TICKS)
        axes.set_xticks(places[::step], values.index.astype(str)[::step])
    for group, column in values.set_axis(places).items():
        axes.plot(column.dropna(), label=group, marker="." if len(values) < 25 or column.hasnans else "")
    _label(axes, plot, f"{name} by {plot.x}", plot.x, name)
    return _in_words(values, name)


def scatter(axes: Axes, plot: Plot) -> str:
    rows = plot.rows.assign(y=plot.numbers("y")).dropna()
    for group, part in rows.groupby("by"):
        axes.scatter(part["x"], part["y"], s=16, alpha=0.7, linewidths=0, label=group)
    _label(axes, plot, f"{plot.y} against {plot.x}", plot.x, str(plot.y))
    return f"It shows {len(rows):,} points."


def histogram(axes: Axes, plot: Plot) -> str:
    values = plot.numbers("x").replace([np.inf, -np.inf], np.nan).dropna()
    groups = dict(list(values.groupby(plot.rows["by"])))
    bins = int(np.clip(len(values) ** 0.5, 5, 40))
    axes.hist(list(groups.values()), bins, stacked=True, edgecolor="white", label=list(map(str, groups)))
    _label(axes, plot, f"Distribution of {plot.x}", plot.x, "Rows")
    return f"It shows {len(values):,} values from {number_text(values.min())} to {number_text(values.max())}."


def box(axes: Axes, plot: Plot) -> str:
    names = _labels(plot.rows["x"]) + (", " + plot.rows["by"] if plot.by else "")
    groups = plot.numbers("y").dropna().groupby(names)
    if len(groups) > MOST_CATEGORIES:
        raise ToolError(f"{plot.x} has too many values for boxes. Give x a column of groups.")
    axes.boxplot([part for _, part in groups], medianprops={"color": COLOURS[0]})
    axes.set_xticks(range(1, len(groups) + 1), [str(name) for name, _ in groups], rotation=30, ha="right")
    axes.set(title=f"{plot.y} by {plot.x}", xlabel=plot.x, ylabel=plot.y)
    return _in_words(groups.median().to_frame(""), f"Median of {plot.y}")


KINDS: dict[str, Callable[[Axes, Plot], str]] = {
    "bar": bar,
    "line": line,
    "scatter": scatter,
    "histogram": histogram,
    "hist": histogram,
    "box": box,
}


def _label(axes: Axes, plot: Plot, title: str, across: str, up: str) -> None:
    axes.set(title=title, xlabel=across, ylabel=up)
    if plot.by:
        axes.legend(title=plot.by, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _dated(column: pd.Series[Any]) -> pd.Series[Any]:
    """Dates that were read as text get a time axis."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(column.dt.to_timestamp())
    is_text = pd.api.types.is_string_dtype(column.dropna())
    if is_text and column.dropna().str.match(r"\d{4}-\d\d-\d\d").all():
        dates = pd.to_datetime(column, format="ISO8601", errors="coerce")
        return dates if dates.count() == column.count() else column
    return column


def _labels(column: pd.Series[Any]) -> pd.Series[str]:
    return column.astype(str).where(column.notna(), MISSING)


def _in_words(values: pd.DataFrame, name: str) -> str:
    labels = _labels(values.index.to_series())
    points = [
        (f"{label} {group}".strip(), value)
        for group, column in values.items()
        for label, value in zip(labels, column, strict=True)
        if pd.notna(value)
    ]
    if len(points) <= 12:
        return f"{name}: {'; '.join(f'{label} = {number_text(value)}' for label, value in points)}."
    (low, least), *_, (high, most) = sorted(points, key=lambda point: point[1])
    return f"{name} is lowest at {low} ({number_text(least)}) and highest at {high} ({number_text(most)})."
