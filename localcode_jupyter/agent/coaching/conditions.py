"""The rows that a request picks out by a value, a date, a bound or an extreme, as pandas code."""

import calendar
import re
from collections.abc import Iterator

from localcode_jupyter.agent.coaching.mentions import Mentions
from localcode_jupyter.agent.coaching.wording import extreme_wanted, in_digits, stems, wants_a_file
from localcode_jupyter.tools.tables import Column, Table

# With these a value is an exception, a limit or one side of a comparison.
_NOT_ALL_OF = re.compile(
    r"(?i)\b(?:not|no|non|other|except|excluding|without|or(?! more| less| fewer)|before|after|since|until"
    r"|between|versus|vs|compared?|share|percent(?:age)?|fraction|proportion|ratio|change|difference"
    r"|than(?! -?\$?\d)|from \d+ to)\b|n't"
)
_YEAR = re.compile(r"(?<![\w.,/-])(?:1[89]|20)\d\d(?![\w/-]|[.,]\d)")
_DAY = re.compile(r"(?i)\b(?:when|day|date)\b")
_TOTALS = re.compile(r"(?i)\b(?:total|sum|average|avg|mean|median|overall|common|per|each)\b")
_MONTHS = list(calendar.month_name)
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS[1:])})\b")
_PERIOD = re.compile(rf"\b(?:in|of|during|for) (?:{_MONTH.pattern}(?! \d\d?\b)|{_YEAR.pattern})")
_AMOUNT = (
    r"\$?(-?\d+(?:,\d{3})*(?:\.\d+)?)(?![\d%/-]|[.,]\d| ?(?:k|thousand|million|billion|percent|times)\b)"
)
_BOUNDS = {
    ">=": rf"at least {_AMOUNT}|{_AMOUNT} or (?:more|higher|above|over)",
    "<=": rf"at most {_AMOUNT}|{_AMOUNT} or (?:less|fewer|lower|below|under)",
    ">": rf"(?:(?:more|greater|higher|larger|bigger|longer) than|over|above|exceed\w*) {_AMOUNT}",
    "<": rf"(?:(?:less|fewer|lower|smaller|shorter) than|under|below) {_AMOUNT}",
}
_NEAR = 24
"""The most characters between a column's name and a bound that follows it."""


def condition_in(mentions: Mentions, *, in_full: bool = False) -> str:
    """Empty where the request may mean something else or, unless `in_full`, the model manages by itself."""
    request = in_digits(mentions.request)
    hard = [*_periods(request, mentions.table), *_counts(request, mentions), *_values(mentions, unseen=True)]
    parts = [*_values(mentions, unseen=False), *hard, *bounds_in(mentions)]
    is_wanted = parts if in_full or wants_a_file(request) else hard
    has_sides = any(len(values) > 1 for values in mentions.values.values())
    if not is_wanted or has_sides or _NOT_ALL_OF.search(request):
        return ""
    joined = parts[0] if len(parts) == 1 else " & ".join(f"({part})" for part in parts)
    limits = re.findall(
        r"(?i)\b(?:than|over(?! time| the| all)|under|above|below|at (?:least|most))\b", request
    )
    return f"({joined}) & (...)" if len(limits) > len(bounds_in(mentions)) else joined


def bounds_in(mentions: Mentions) -> list[str]:
    mentions = Mentions(in_digits(mentions.request), mentions.table)
    return [
        f"{mentions.table.code_for(column)} {sign} {bound[bound.lastindex or 0].replace(',', '')}"
        for sign, pattern in _BOUNDS.items()
        for bound in re.finditer(rf"(?i)(?<![\w.])(?:{pattern})", mentions.request)
        if (column := _bounded(bound, mentions))
    ]


def extreme_row_in(mentions: Mentions) -> str:
    """For "which day had the most rain": one row's label, where nothing is to be added up first."""
    extreme, label, table = extreme_wanted(mentions.request), label_in(mentions), mentions.table
    measures = [column for column in mentions.measures if column != label]
    if not (extreme and label and len(measures) == 1) or _TOTALS.search(mentions.other_words):
        return ""
    rows = condition_in(mentions, in_full=True)
    if label.has_few_values or "..." in rows or (not rows and _NOT_ALL_OF.search(mentions.request)):
        return ""
    chosen = f"{table.name}[{rows}]" if rows else table.name
    return f"{chosen}.set_index({label.name!r})[{measures[0].name!r}].idx{extreme}()"


def label_in(mentions: Mentions) -> Column | None:
    """The column whose value answers a "which" or a "when"."""
    request, columns = mentions.request, mentions.table.columns
    subject = re.search(r"(?i)\b(?:which|what) (\w+)", request)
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


def dates_of(table: Table) -> str:
    column = next((column for column in table.columns if column.holds_dates), None)
    if column is None:
        return ""
    return (
        f"pd.to_datetime({table.code_for(column)})"
        if column.kind == "date as text"
        else table.code_for(column)
    )


def _bounded(bound: re.Match[str], mentions: Mentions) -> Column | None:
    """The column that is named just after the bound, else the last that is named shortly before it."""
    words = [(word, column) for column in mentions.measures for word in mentions.columns[column]]
    after = [column for word, column in words if word.start() == bound.end() + 1]
    before = {word.end(): column for word, column in words if 0 < bound.start() - word.end() <= _NEAR}
    return after[0] if after else before[max(before)] if before else None


def _periods(request: str, table: Table) -> Iterator[str]:
    years, months = _YEAR.findall(request), _MONTH.findall(request)
    if not _PERIOD.search(request) or len(years) > 1 or len(months) > 1:
        return
    for unit, values in (("year", years), ("month", [str(_MONTHS.index(month)) for month in months])):
        own = [each for each in table.columns if each.name.lower() == unit and each.kind == "integer"]
        if values and own:
            yield f"{table.code_for(own[0])} == {values[0]}"
        elif values and dates_of(table):
            yield f"{dates_of(table)}.dt.{unit} == {values[0]}"


def _counts(request: str, mentions: Mentions) -> Iterator[str]:
    """As in "with 3 bedrooms", "3-bedroom" and "a floor of 3"."""
    for column in mentions.measures:
        name = re.escape(mentions.columns[column][0][0])
        before = rf"(?:(?:has|have|had|with) (?:exactly )?(\d+) |(\d+)-){name}"
        said = re.search(rf"\b(?:{before}|{name} (?:of|is|==?|equal to) (\d+)\b(?![.,]\d| or))", request)
        if said and column.kind == "integer":
            yield f"{mentions.table.code_for(column)} == {said[said.lastindex or 0]}"


def _values(mentions: Mentions, *, unseen: bool) -> Iterator[str]:
    """The summary shows only the values of a column that has few."""
    for column, named in mentions.values.items():
        if column.has_few_values != unseen:
            yield f"{mentions.table.code_for(column)} == {named[0]!r}"
