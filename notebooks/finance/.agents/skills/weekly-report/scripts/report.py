"""Write the weekly sales report."""

import argparse
import sys
from datetime import timedelta
from pathlib import Path

from orders import ReportError, read_orders
from week import add_up, dollars, find_week, week_of
lazy from document import build_document  # Its libraries load slowly, so faults in the data come first.

PROJECT = Path(__file__).absolute().parents[4]


def write_report(source: Path, wanted: str, target: Path) -> str:
    orders = read_orders(source)
    week = find_week(wanted, orders)
    target.parent.mkdir(parents=True, exist_ok=True)
    build_document(week, week_of(week.monday - timedelta(7), orders)).save(str(target))
    totals = add_up(week.orders)
    return (
        f"Wrote {_short(target)} for {week.name}: {totals.count} orders, sales {dollars(totals.sales)}, "
        f"refunds {dollars(abs(totals.refunds))}, net revenue {dollars(totals.net)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--week", default="latest", help="latest, a number such as 12, or 2026-W12")
    parser.add_argument("--orders", type=Path, default=PROJECT / "data/orders.csv")
    parser.add_argument("--output", type=Path, default=PROJECT / "outputs/weekly-report.docx")
    options = parser.parse_args()
    try:
        print(write_report(options.orders, options.week, options.output))
    except ReportError as error:
        sys.exit(f"Error: no report was written. {_short(options.orders)}: {error}")
    except OSError as error:
        sys.exit(f"Error: no report was written. {error.filename}: {error.strerror}.")


def _short(path: Path) -> str:
    return (path.relative_to(PROJECT) if path.is_relative_to(PROJECT) else path).as_posix()


if __name__ == "__main__":
    main()
