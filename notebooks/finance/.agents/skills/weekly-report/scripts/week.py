"""One week's figures. Weeks are ISO weeks, Monday to Sunday."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from orders import Order, ReportError


@dataclass(frozen=True)
class Totals:
    count: int
    """Of sales."""
    sales: Decimal
    refunds: Decimal

    @property
    def net(self) -> Decimal:
        return self.sales + self.refunds


@dataclass(frozen=True)
class Week:
    monday: date
    orders: list[Order]

    @property
    def name(self) -> str:
        year, number, _ = self.monday.isocalendar()
        return f"week {number} of {year}"

    @property
    def days(self) -> list[date]:
        return [self.monday + timedelta(days) for days in range(7)]

    def on(self, day: date) -> Totals:
        return add_up([order for order in self.orders if order.day == day])

    def by_product(self) -> list[tuple[str, Totals]]:
        names = sorted({order.product for order in self.orders})
        rows = [(name, add_up([order for order in self.orders if order.product == name])) for name in names]
        return sorted(rows, key=lambda row: -row[1].net)


def add_up(orders: list[Order]) -> Totals:
    sales = [order.amount for order in orders if not order.is_refund]
    refunds = [order.amount for order in orders if order.is_refund]
    return Totals(len(sales), sum(sales, Decimal()), sum(refunds, Decimal()))


def week_of(monday: date, orders: list[Order]) -> Week:
    return Week(monday, [order for order in orders if 0 <= (order.day - monday).days < 7])


def find_week(wanted: str, orders: list[Order]) -> Week:
    """`wanted` is "latest", a number (its latest year is taken), or a year and number such as 2026-W12."""
    mondays = sorted({order.day - timedelta(order.day.weekday()) for order in orders})
    if wanted.lower() == "latest":
        return week_of(mondays[-1], orders)
    if asked := re.fullmatch(r"(?:(\d{4})-)?(?:w|week ?)?(\d\d?)", wanted, re.IGNORECASE):
        for monday in reversed(mondays):
            year, number, _ = monday.isocalendar()
            if (year, number) == (int(asked[1] or year), int(asked[2])):
                return week_of(monday, orders)
    first, last = Week(mondays[0], []), Week(mondays[-1], [])
    raise ReportError(f"it has no orders in week {wanted}. It runs from {first.name} to {last.name}.")


def dollars(amount: Decimal) -> str:
    return f"{'-' if amount < 0 else ''}${abs(amount):,.2f}"
