"""What a person would look up after an error, so that the model's next try can succeed."""

import difflib
import re
import sys
from collections.abc import Collection, Mapping
from importlib.util import find_spec

from localcode_jupyter.kernel.summaries import table_shape
from localcode_jupyter.text import clip

_PANDAS_PITFALLS = (
    ("truth value of a Series", " if ", "Use np.where(condition, a, b) in place of `a if condition else b`."),
    ("truth value of a Series", " and ", "Write (a) & (b) in place of `a and b`."),
    ("truth value of a Series", " or ", "Write (a) | (b) in place of `a or b`."),
    ("Only valid with DatetimeIndex", "", "The dates are text. Wrap them in pd.to_datetime(...) first."),
    ("use .dt accessor", "", "The column is text. Wrap it in pd.to_datetime(...) first."),
    ("64 and str", "", "The column holds numbers. Write the number with no quotes."),
)
"""Words of the error, words of the code, and the cure."""
_CHART_LIBRARIES = {"seaborn", "plotly", "altair", "bokeh", "plotnine"}
_LONGEST_LIST = 300


def hint_for(error: str, code: str, used: Collection[str], variables: Mapping[str, object]) -> str:
    """`error` is the last line of a traceback, and `used` the names that the code read or set."""
    kind, _, message = error.partition(": ")
    quoted = re.findall(r"'(?:Column not found: )?([^']+)'", message)
    if kind == "ModuleNotFoundError":
        can_draw = _CHART_LIBRARIES.intersection(quoted) and find_spec("matplotlib")
        return f"Use {'matplotlib' if can_draw else 'another library'}, or install it with %pip."
    if kind == "NameError" and variables:
        return clip(f"The variables are: {', '.join(variables)}", _LONGEST_LIST)
    if kind == "AttributeError" and len(quoted) == 2 and (hint := _method_hint(*quoted)):
        return hint
    if (kind == "KeyError" and quoted) or (kind == "AttributeError" and quoted[:-1] == ["DataFrame"]):
        tables = {name: shape[1] for name, value in variables.items() if (shape := table_shape(value))}
        label = quoted[0] if kind == "KeyError" else quoted[1]
        return _column_hint(label, [name for name in tables if name in used], tables)
    return next((cure for sign, cause, cure in _PANDAS_PITFALLS if sign in message and cause in code), "")


def _method_hint(kind: str, wanted: str) -> str:
    methods = [name for name in dir(getattr(sys.modules.get("pandas"), kind, None)) if name[0] != "_"]
    near = [name for name in methods if name.startswith(wanted)][::-1] or difflib.get_close_matches(
        wanted, methods, 1, 0.8
    )
    return f"Use .{near[0]} in place of .{wanted}." if near else ""


def _column_hint(wanted: str, used: list[str], tables: Mapping[str, list[str]]) -> str:
    holders = [name for name, labels in tables.items() if repr(wanted) in labels]
    for name in used:
        if name in holders:
            continue
        for other in holders:
            if keys := [label for label in tables[other] if label in tables[name]]:
                return f"{wanted!r} is in {other}. Join first: joined = {name}.merge({other}, on={keys[0]})"
        spelt = {label.strip("'").lower(): label for label in tables[name]}
        if near := difflib.get_close_matches(wanted.lower(), spelt, 1):
            return f"Write {spelt[near[0]]} in place of {wanted!r}."
    return "\n".join(
        clip(f"{name} has the columns {', '.join(tables[name])}", _LONGEST_LIST) for name in used
    )
