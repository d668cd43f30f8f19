"""Reading orders.csv, also after a spreadsheet has saved it. What could mean two things is refused."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from pathlib import Path

type Rows = dict[int, dict[str, str]]
"""The cells by column, by line number."""

COLUMNS = ("order_id", "date", "type", "product", "amount")
TIME = re.compile(r"[ T]\d{1,2}:\d\d.*")
DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%m-%d-%Y", "%d-%m-%Y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


class ReportError(Exception):
    """The message names the cause and the cure."""


@dataclass(frozen=True)
class Order:
    day: date
    product: str
    is_refund: bool
    amount: Decimal
    """Negative for a refund."""


def read_orders(path: Path) -> list[Order]:
    try:
        rows = _rows(path.read_text(encoding="utf-8-sig"))
    except (UnicodeError, csv.Error) as error:
        raise ReportError(f"it is not a CSV file in UTF-8 ({error}). Save it as 'CSV UTF-8'.") from error
    days = _column(rows, "date", [partial(_date, style) for style in DATE_FORMATS], "2026-03-16")
    amounts = _column(rows, "amount", [partial(_amount, ".", ","), partial(_amount, ",", ".")], "1234.50")
    products: dict[str, str] = {}
    orders = []
    for (line, row), day, amount in zip(rows.items(), days, amounts, strict=True):
        refund = _is_refund(line, row["type"], amount)
        product = products.setdefault(row["product"].casefold(), row["product"] or "(no product)")
        orders.append(Order(day, product, refund, -abs(amount) if refund else amount))
    return orders


def _rows(text: str) -> Rows:
    header, records = _table(text)
    rows: Rows = {}
    seen: dict[tuple[str, ...], int] = {}
    for line, cells in records:
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if _is_no_order(row) or _names(cells) == header:
            continue
        if any(cells[max(map(header.index, filter(None, header))) + 1 :]):
            raise ReportError(f"line {line} has more cells than the header. Quote values that hold a comma.")
        if seen.setdefault(tuple(cells), line) != line:
            raise ReportError(f"line {line} repeats line {seen[tuple(cells)]}. Delete one, or merge the two.")
        rows[line] = row
    if not rows:
        raise ReportError("it holds no orders.")
    return rows


def _table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and what follows it. A title may stand above it."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header = next((names for names in map(_names, reader) if set(COLUMNS) <= set(names)), None)
        if header is None:
            continue
        if twice := [name for name in COLUMNS if header.count(name) > 1]:
            raise ReportError(f"two columns are named {twice[0]}. Rename one.")
        return header, [(reader.line_num, list(map(_plain, cells))) for cells in reader]
    raise ReportError(f"no row names all of the columns {', '.join(COLUMNS)}. Mend the header.")


def _plain(cell: str) -> str:
    words = unicodedata.normalize("NFKC", cell).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]+", "_", cell.casefold()).strip("_") for cell in cells]


def _is_no_order(row: dict[str, str]) -> bool:
    """An empty row, a note, or a total that a spreadsheet added."""
    label = next(filter(None, row.values()), "")
    if re.fullmatch(r"(grand |sub)?totals?:?|sum:?", label, re.IGNORECASE):
        return not row["type"]
    return not any(row[name] for name in COLUMNS[1:]) and not row["order_id"].isdigit()


def _column[Value](
    rows: Rows, name: str, styles: Sequence[Callable[[str], Value | None]], model: str
) -> list[Value]:
    """Read a whole column in one style. A style fits if it reads every cell, and all that fit must agree."""
    cure = f"Write the {name}s like {model}."
    for line, row in rows.items():
        styles = [style for style in styles if style(row[name]) is not None]
        if not styles:
            raise ReportError(
                f"line {line}: the {name} {row[name]!r} is unreadable, or unlike those above. {cure}"
            )
    values = []
    for line, row in rows.items():
        readings = sorted({value for style in styles if (value := style(row[name])) is not None}, key=str)
        if len(readings) > 1:
            raise ReportError(
                f"line {line}: {row[name]!r} is ambiguous: {readings[0]} or {readings[1]}? {cure}"
            )
        values.append(readings[0])
    return values


@cache
def _date(style: str, text: str) -> date | None:
    with contextlib.suppress(ValueError):
        return datetime.strptime(TIME.sub("", text), style).date()
    return None


def _amount(point: str, thousands: str, text: str) -> Decimal | None:
    bare = re.sub(r"US\$|USD|\$", "", text).replace("−", "-").strip()
    signed = re.fullmatch(r"\((.*)\)|-(.*)|(.*)-", bare)
    digits = ("".join(signed.groups("")) if signed else bare.removeprefix("+")).strip()
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|\d+"
    number = re.fullmatch(rf"({whole})(?:[{point}](\d+)([Ee][+-]\d\d?)?)?", digits)
    if not number:
        return None
    value = Decimal(f"{re.sub('[^0-9]', '', number[1])}.{number[2] or 0}{number[3] or ''}")
    return -value if signed else value


def _is_refund(line: int, kind: str, amount: Decimal) -> bool:
    if kind.casefold() not in {"sale", "refund"}:
        raise ReportError(f"line {line}: the type is {kind!r}. Write sale or refund.")
    if kind.casefold() == "sale" and amount < 0:
        raise ReportError(f"line {line} is ambiguous: a sale of {amount}. Mark it refund, or drop the minus.")
    return kind.casefold() == "refund"
