import importlib
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import docx
import pandas as pd
import pytest

from tests.support.sample import SAMPLE, copy_sample

SCRIPTS = Path(".agents/skills/weekly-report/scripts")
CLEAN = (SAMPLE / "data/orders.csv").read_text()
HEADER = "order_id,date,type,product,amount\n"


@pytest.fixture
def read(folder, monkeypatch):
    monkeypatch.syspath_prepend(SAMPLE / SCRIPTS)
    orders = importlib.import_module("orders")

    def read(text):
        (folder / "orders.csv").write_bytes(text.encode())
        return orders.read_orders(folder / "orders.csv")

    yield read
    del sys.modules["orders"]


def report(folder, *arguments):
    copy_sample(folder)
    return subprocess.run(
        [sys.executable, folder / SCRIPTS / "report.py", *arguments], capture_output=True, text=True
    )


@pytest.mark.parametrize(("arguments", "week"), [([], 14), (["--week", "12"], 12)])
def test_the_report_has_a_chart_and_the_totals_of_the_csv(folder, arguments, week):
    run = report(folder, *arguments)
    table = pd.read_csv(SAMPLE / "data/orders.csv", parse_dates=["date"])
    rows = table[table.date.dt.isocalendar().week == week]
    sums = rows.groupby("type").amount.sum()
    totals = [f"${sums.sale:,.2f}", f"-${-sums.refund:,.2f}", f"${sums.sum():,.2f}"]
    document = docx.Document(folder / "outputs/weekly-report.docx")
    assert [cell.text for cell in document.tables[0].rows[1].cells[2:]] == totals
    assert [cell.text for cell in document.tables[1].rows[-1].cells[2:]] == totals
    assert len(document.inline_shapes) == 1
    assert run.stdout.startswith(f"Wrote outputs/weekly-report.docx for week {week} of 2026")
    assert totals[2] in run.stdout


def test_a_week_with_no_orders_writes_nothing(folder):
    run = report(folder, "--week", "30")
    assert run.returncode
    assert "week 9 of 2026 to week 14 of 2026" in run.stderr
    assert not (folder / "outputs").exists()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("sale", "Sale").replace("refund", "REFUND").replace("order_id,date", "Order ID, DATE"),
        CLEAN.replace("\n", "\n,,,,,,\n\n"),
        "Orders, spring 2026\n\n" + CLEAN + "Total,,,,,,99.00\nExported from the till\n",
        re.sub(r"2026-(..)-(..)", r"\2/\1/2026", CLEAN),
        re.sub(r"2026-(..)-(..)", r"\1/\2/26 0:00", CLEAN),
        re.sub(r",-([\d.]+)\n", r",($\1)\n", CLEAN),
        CLEAN.replace(",-", ","),
    ],
    ids=range(10),
)
def test_a_spreadsheets_copy_reads_the_same(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize("amount", ['"1,234.50"', '"1.234,5"', '"1\u202f234,50"', "1234.5"])
def test_thousands(read, amount):
    assert read(f"{HEADER}1,2026-03-16,sale,Kettle,{amount}")[0].amount == Decimal("1234.5")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,03/04/2026,sale,Kettle,68", "line 2: '03/04/2026' is ambiguous: 2026-03-04 or 2026-04-03"),
        ("1,2026-03-16,sale,Kettle,1.234", "line 2: '1.234' is ambiguous"),
        ("1,2026-03-16,sale,Kettle,68,50", "line 2 has more cells"),
        ("1,2026-03-16,sale,Kettle,-68", "line 2 is ambiguous"),
        ("1,2026-03-16,sale,Kettle,", "line 2: the amount ''"),
        ("1,2026-03-16,gift,Kettle,68", "line 2: the type is 'gift'"),
        ("1,2026-03-16,sale,Kettle,68\n" * 2, "line 3 repeats line 2"),
    ],
)
def test_what_is_unclear_is_named(read, rows, message):
    with pytest.raises(sys.modules["orders"].ReportError, match=message):
        read(HEADER + rows)
