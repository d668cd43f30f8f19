"""Whole lines of pandas, for requests that spell out every part of one."""

import re

from localcode_jupyter.agent.coaching.conditions import condition_in, is_qualified, years_left_out
from localcode_jupyter.agent.coaching.mentions import Mentions, words_of
from localcode_jupyter.agent.coaching.wording import MOST, asks_which, extreme_wanted, in_digits, stems
from localcode_jupyter.tools.tables import Column, Table

_DAY = re.compile(r"(?i)\b(?:when|day|date)\b")
_STATISTICS = {
    "mean": r"average|avg|mean",
    "median": r"median",
    "sum": r"total(?! number| count)|sum|summed|overall|altogether|combined",
    "size": r"number of|how many|count|common|frequent",
}
_FEW = re.compile(rf"(?i)\b(?:(top|bottom) (\d+)|the (\d+)\b[\w ]*? (?:({MOST})|least|worst|\w+est))\b")


def extreme_in(mentions: Mentions) -> str:
    """For "which day had the most rain", or "which team has the highest mean score"."""
    extreme, label = extreme_wanted(mentions.request), _label(mentions)
    if not (extreme and label and (rows := rows_in(mentions))):
        return ""
    if figures := _figures(mentions, label):
        return f"{figures}.idx{extreme}()"
    measures = _measures(mentions, rows, label)
    if label.has_few_values or len(measures) != 1 or _statistic(mentions):
        return ""
    return f"{rows}.set_index({label.name!r})[{measures[0].name!r}].idx{extreme}()"


def label_in(mentions: Mentions) -> Column | None:
    """The column whose value answers a "which", a "who" or a "when"."""
    return _label(mentions) if asks_which(mentions.request) else None


def grouped_in(mentions: Mentions) -> str:
    """For "the mean score per team"."""
    groups = mentions.groups
    return _figures(mentions, groups[0]) if len(groups) == 1 and not groups[0].holds_dates else ""


def values_in(mentions: Mentions) -> str:
    """The one column that it asks about, in the rows that it picks."""
    rows = rows_in(mentions)
    measures = _measures(mentions, rows)
    is_split = _label(mentions) if extreme_wanted(mentions.request) else grouped_in(mentions)
    return f"{rows}[{measures[0].name!r}]" if rows and len(measures) == 1 and not is_split else ""


def distinct_in(mentions: Mentions) -> str:
    """For "how many French towns", where a town has several rows."""
    rows = rows_in(mentions)
    for column, words in mentions.columns.items():
        lead, noun = mentions.request[: words[-1].start()], words[-1][0]
        is_counted = re.search(r"(?i)\b(?:how many|number of) (?:\w+ )?$", lead) and noun.endswith("s")
        if rows and is_counted and column.repeats and noun != mentions.table.name:
            return f"{rows}[{column.name!r}].nunique()"
    return ""


def few_rows_in(mentions: Mentions) -> str:
    """For "the three longest trips by km"."""
    few, rows = _FEW.search(in_digits(mentions.request)), rows_in(mentions)
    measures = _measures(mentions, rows)
    if not (few and rows and len(measures) == 1) or _statistic(mentions):
        return ""
    end = "largest" if few[4] or str(few[1]).lower() == "top" else "smallest"
    return f"{rows}.n{end}({few[2] or few[3]}, {measures[0].name!r})"


def merge_in(request: str, table: Table, tables: list[Table]) -> str:
    """With a table that has one key in common with it, if the request speaks of what only each has."""
    words, own = stems(request), words_of(table)
    for other in tables:
        if (
            words & (own - words_of(other))
            and words & (words_of(other) - own)
            and (keys := _keys(table, other))
        ):
            return f"{table.name}.merge({other.name}, {keys})"
    return ""


def _keys(table: Table, other: Table) -> str:
    pairs = [(left, right) for left in table.columns for right in other.columns]
    named = [f"on={left.name!r}" for left, right in pairs if left.name == right.name]
    alike = [
        f"left_on={left.name!r}, right_on={right.name!r}"
        for left, right in pairs
        if len(set(left.texts) & set(right.texts)) > max(min(len(left.texts), len(right.texts)) / 2, 1)
    ]
    found = named or alike
    return found[0] if len(found) == 1 else ""


def rows_in(mentions: Mentions) -> str:
    """Empty where the request has a condition that cannot be spelt out."""
    name, condition = mentions.table.name, condition_in(mentions, in_full=True)
    if "..." in condition or is_qualified(mentions) or years_left_out(condition, mentions.request):
        return ""
    return f"{name}[{condition}]" if condition else name


def _measures(mentions: Mentions, rows: str, label: Column | None = None) -> list[Column]:
    """Less those that pick the rows or name them. The table's own name counts only if no other is left."""
    left = [column for column in mentions.measures if column != label and repr(column.name) not in rows]
    return [column for column in left if mentions.columns[column][-1][0] != mentions.table.name] or left


def _statistic(mentions: Mentions) -> str:
    found = (
        name
        for name, words in _STATISTICS.items()
        if re.search(rf"(?i)\b(?:{words})\b", mentions.other_words)
    )
    rows = stems(" ".join([mentions.table.name, *(*named for named in mentions.values.values())]))
    counted = stems(" ".join(re.findall(r"(?i)\b(?:most|fewest) (\w+s)\b", mentions.other_words)))
    return next(found, "size" if counted & rows else "")


def _figures(mentions: Mentions, group: Column) -> str:
    rows, statistic = rows_in(mentions), _statistic(mentions)
    measures = _measures(mentions, rows, group)
    if rows and statistic == "size" and not measures:
        return f"{rows}[{group.name!r}].value_counts()"
    if rows and statistic not in ("", "size") and len(measures) == 1:
        return f"{rows}.groupby({group.name!r})[{measures[0].name!r}].{statistic}()"
    return ""


def _label(mentions: Mentions) -> Column | None:
    request, columns = mentions.request, mentions.table.columns
    subject = re.search(r"(?i)\b(?:which|what(?! is| was)|the(?= \w+ (?:with|that))) (\w+)", request)
    named = [
        column
        for column, words in mentions.columns.items()
        if subject and any(word.start() == subject.start(1) for word in words)
    ]
    dated = [column for column in columns if column.holds_dates and _DAY.search(request)]
    texts = [column for column in columns if column.texts and not column.has_few_values]
    texts.sort(key=lambda column: "name" not in column.name.lower())
    is_period = subject and stems(subject[1]) & {"year", "month", "week", "weekday"}
    return next(iter(named or dated or ([] if is_period else texts)), None)
