"""The rows that a request picks out by a date, a number or an extreme, as pandas code."""

import calendar
import re
from collections.abc import Iterator

from localcode_jupyter.agent.coaching.tables import Table
from localcode_jupyter.agent.coaching.wording import extreme_wanted, stems, wants_a_file

# With these a value is a bound, an exception or one side of a comparison.
_NOT_ONLY_EQUAL = re.compile(
    r"(?i)\b(?:not|no|other|except|excluding|without|or|before|after|since|until|between|versus|vs|compared?"
    r"|share|percent\w*|fraction|proportion|ratio|change|difference)\b|n't"
)
_YEAR = re.compile(r"(?<![\w.,/-])(?:1[89]|20)\d\d(?![\w/-]|[.,]\d)")
_DAY = re.compile(r"(?i)\b(?:when|day|date)\b")
_TOTALS = re.compile(r"(?i)\b(?:total|sum|average|mean|median|overall|common|per)\b|most \w+s\b")
_MONTHS = list(calendar.month_name)
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTHS[1:])})\b")
_PERIOD = re.compile(rf"\b(?:in|of|during|for) (?:{_MONTH.pattern}(?! \d\d?\b)|{_YEAR.pattern})")


def condition_in(request: str, table: Table) -> str:
    """Empty where the model manages by itself, or the request may mean something else."""
    hard = [*_periods(request, table), *_counts(request, table)]
    parts = [*_categories(request, table), *hard]
    if not (parts if wants_a_file(request) else hard) or _NOT_ONLY_EQUAL.search(request):
        return ""
    joined = parts[0] if len(parts) == 1 else " & ".join(f"({part})" for part in parts)
    return joined + " & (...)" * bool(
        re.search(r"(?i)\b(?:than|over|under|above|below|at (?:least|most))\b", request)
    )


def extreme_row_in(request: str, table: Table) -> str:
    """For "which day had the most rain": one row's label, where nothing is to be added up first."""
    extreme, subject = extreme_wanted(request), stems(" ".join(re.findall(r"(?i)\bwhich (\w+)", request)))
    named = [column for column in table.columns if subject & stems(column.name)]
    dated = [column for column in table.columns if column.holds_dates and _DAY.search(request)]
    texts = [column for column in table.columns if not (column.holds_numbers or column.has_few_values)]
    is_period = bool(subject & {"year", "month", "week", "weekday"})
    label = next(iter(named or dated or ([] if is_period else texts)), None)
    measures = [
        each for each in table.columns if each.holds_numbers and each.is_named_in(request) and each != label
    ]
    is_plain = not (
        _TOTALS.search(request) or condition_in(request, table) or any(_categories(request, table))
    )
    if extreme and is_plain and label and not label.has_few_values and len(measures) == 1:
        return f"{table.name}.loc[{table.name}[{measures[0].name!r}].idx{extreme}(), {label.name!r}]"
    return ""


def dates_of(table: Table) -> str:
    column = next((column for column in table.columns if column.holds_dates), None)
    if column is None:
        return ""
    code = f"{table.name}[{column.name!r}]"
    return f"pd.to_datetime({code})" if column.holds_dates_as_text else code


def _periods(request: str, table: Table) -> Iterator[str]:
    years, months = _YEAR.findall(request), _MONTH.findall(request)
    if not _PERIOD.search(request) or len(years) > 1 or len(months) > 1:
        return
    for unit, values in (("year", years), ("month", [str(_MONTHS.index(month)) for month in months])):
        own = [each for each in table.columns if each.name.lower() == unit and each.holds_integers]
        if values and own:
            yield f"{table.name}[{own[0].name!r}] == {values[0]}"
        elif values and dates_of(table):
            yield f"{dates_of(table)}.dt.{unit} == {values[0]}"


def _counts(request: str, table: Table) -> Iterator[str]:
    """As in "with 3 bedrooms"."""
    for column in table.columns:
        said = re.search(rf"(?i)\b(?:has|have|had|with) (?:exactly )?(\d+) {re.escape(column.name)}", request)
        if said and column.holds_integers:
            yield f"{table.name}[{column.name!r}] == {said[1]}"


def _categories(request: str, table: Table) -> Iterator[str]:
    for column in table.columns:
        if len(named := column.categories_in(request)) == 1:
            yield f"{table.name}[{column.name!r}] == {named[0]!r}"
