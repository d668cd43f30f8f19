"""The rows that a request picks out by a value, a date or a bound, as pandas code."""

import calendar
import re
from collections.abc import Iterator

from localcode_jupyter.agent.coaching.mentions import Mentions
from localcode_jupyter.agent.coaching.wording import in_digits, wants_a_file, wants_a_removal
from localcode_jupyter.tools.tables import Column, Table

# With these a value is an exception, a limit or one side of a comparison.
_NOT_ALL_OF = re.compile(
    r"(?i)\b(?:not|no|non|other|except|excluding|without|or(?! more| less| fewer)|until"
    r"|(?:before|after|since)(?! \d{4}\b(?![/-]))"
    r"|between|versus|vs|compared?|share|percent(?:age)?|fraction|proportion|ratio|change|difference"
    r"|than(?! -?\$?\d)|from \d+ to)\b|n't"
)
_EXCEPTION = re.compile(r"(?i)\b(?:keep|only|except|but|unless|outside)\b|(?:\bnot|n't)\b(?! need| want)")
_YEAR = re.compile(r"(?<![\w.,/-])(?:1[89]|20)\d\d(?![\w/-]|[.,]\d)")
_MONTHS = list(calendar.month_name)
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS[1:])})\b")
_WEEKDAY = re.compile(rf"\b({'|'.join(calendar.day_name)})s?\b")
_PERIOD = re.compile(
    rf"\b((?i:in|of|during|for|since|after|before)) (?:{_MONTH.pattern}(?! \d\d?\b)|{_YEAR.pattern})"
)
_AMOUNT = (
    r"\$?(-?\d+(?:,\d{3})*(?:\.\d+)?)"
    r"(?![\d%/-]|[.,]\d| ?(?:k|thousand|million|billion|percent|times)\b)"
)
_BOUNDS = {
    ">=": rf"at least {_AMOUNT}|{_AMOUNT} or (?:more|higher|above|over)",
    "<=": rf"at most {_AMOUNT}|{_AMOUNT} or (?:less|fewer|lower|below|under)",
    ">": rf"(?:(?:more|(?:great|high|larg|bigg|long|old|heavi)er) than|over|above|exceed\w*) {_AMOUNT}",
    "<": rf"(?:(?:less|fewer|lower|smaller|shorter|younger|lighter) than|under|below) {_AMOUNT}",
}
_NEAR = 24
"""The most characters between a column's name and a bound that follows it."""


def condition_in(mentions: Mentions, *, in_full: bool = False) -> str:
    """Empty where the request may mean something else or, unless `in_full`, the model manages by itself."""
    request = in_digits(mentions.request)
    hard = [*_periods(request, mentions.table), *_counts(request, mentions), *_values(mentions, unseen=True)]
    parts = [*_values(mentions, unseen=False), *hard, *bounds_in(mentions)]
    is_wanted = parts if in_full or wants_a_file(request) else hard
    if not is_wanted or is_qualified(mentions):
        return ""
    joined = parts[0] if len(parts) == 1 else " & ".join(f"({part})" for part in parts)
    limits = re.findall(
        r"(?i)\b(?:than|over(?! time| the| all)|under|above|below|at (?:least|most))\b", request
    )
    return f"({joined}) & (...)" if len(limits) > len(bounds_in(mentions)) else joined


def sole_condition_in(mentions: Mentions) -> str:
    """For "what share of the rows are red", with nothing that narrows the rows first."""
    tests = [*_values(mentions, unseen=False), *_values(mentions, unseen=True), *bounds_in(mentions)]
    rest = re.sub(r"(?i)\b(?:share|percent(?:age)?|fraction|proportion)\b", "", mentions.request)
    is_plain = not (is_qualified(Mentions(rest, mentions.table)) or _PERIOD.search(rest))
    return tests[0] if len(tests) == 1 and is_plain else ""


def is_qualified(mentions: Mentions) -> bool:
    """Its values and numbers do not simply pick the rows that have them all."""
    has_sides = any(len(values) > 1 for values in mentions.values.values())
    has_periods = any(len(unit.findall(mentions.request)) > 1 for unit in (_YEAR, _MONTH, _WEEKDAY))
    return has_sides or has_periods or bool(_NOT_ALL_OF.search(in_digits(mentions.other_words)))


def years_left_out(code: str, request: str) -> list[str]:
    return [year for year in _YEAR.findall(request) if year not in code]


def bounds_in(mentions: Mentions) -> list[str]:
    mentions = Mentions(in_digits(mentions.request), mentions.table)
    return [
        f"{mentions.table.code_for(column)} {sign} {bound[bound.lastindex or 0].replace(',', '')}"
        for sign, pattern in _BOUNDS.items()
        for bound in re.finditer(rf"(?i)(?<![\w.])(?:{pattern})", mentions.request)
        if (column := _bounded(bound, mentions))
    ]


def reversed_by(code: str, mentions: Mentions) -> list[str]:
    """The tests that pick the rows to remove, where `code` keeps just those."""
    table = mentions.table
    if not wants_a_removal(mentions.request) or _EXCEPTION.search(mentions.request):
        return []
    tests = [*_periods(mentions.request, table), *bounds_in(mentions)]
    return [test for test in tests if f"= {table.name}[{test}]\n" in f"{code}\n"]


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
    if (weekday := _WEEKDAY.search(request)) and dates_of(table):
        yield f"{dates_of(table)}.dt.day_name() == {weekday[1]!r}"
    if not (period := _PERIOD.search(request)):
        return
    sign = {"since": ">=", "after": ">", "before": "<"}.get(period[1].lower(), "==")
    for unit, values in (("year", years), ("month", [str(_MONTHS.index(month)) for month in months])):
        own = [each for each in table.columns if each.name.lower() == unit and each.kind == "integer"]
        if values and own:
            yield f"{table.code_for(own[0])} {sign} {values[0]}"
        elif values and dates_of(table):
            yield f"{dates_of(table)}.dt.{unit} {sign} {values[0]}"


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
