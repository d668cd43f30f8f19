"""What a person would look up after an error, so that the model's next try can succeed."""

import difflib
import re
from collections.abc import Mapping

from localcode_jupyter.kernel.summaries import table_shape
from localcode_jupyter.text import clip

_USUAL_IMPORTS = {
    "pd": "import pandas as pd",
    "pl": "import polars as pl",
    "np": "import numpy as np",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
}
_PANDAS_PITFALLS = {
    "truth value of a Series": "Write (a) & (b) in place of `a and b`, and (a) | (b) in place of `a or b`.",
    "use .dt accessor": "The column is text. Wrap it in pd.to_datetime(...) first.",
}
_LONGEST_LIST = 300


def hint_for(error: str, used: Mapping[str, object], names: list[str]) -> str:
    """`error` is the last line of a traceback, `used` the variables in the code, `names` all that exist."""
    kind, _, message = error.partition(": ")
    quoted = re.findall(r"'([^']+)'", message)
    if kind == "ModuleNotFoundError":
        return "Use another library, or install it with %pip."
    if kind == "NameError" and quoted:
        if quoted[0] in _USUAL_IMPORTS:
            return f"Start with: {_USUAL_IMPORTS[quoted[0]]}"
        return clip(f"The variables are: {', '.join(names)}", _LONGEST_LIST) if names else ""
    if kind == "KeyError" and quoted:
        return _column_hint(quoted[0], used)
    return next((hint for sign, hint in _PANDAS_PITFALLS.items() if sign in message), "")


def _column_hint(wanted: str, used: Mapping[str, object]) -> str:
    tables = {name: shape[1] for name, value in used.items() if (shape := table_shape(value))}
    for name, labels in tables.items():
        spelt = {label.strip("'").lower(): label for label in labels}
        if repr(wanted) not in labels and (near := difflib.get_close_matches(wanted.lower(), spelt, 1)):
            return f"In {name}, that column is called {spelt[near[0]]}."
    return "\n".join(
        clip(f"{name} has the columns {', '.join(labels)}", _LONGEST_LIST) for name, labels in tables.items()
    )
