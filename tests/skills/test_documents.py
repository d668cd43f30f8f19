from datetime import datetime

import docx
import openpyxl
import pandas as pd
import pptx
import pypdf
import pytest
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import read_document, write_document

TEXT = """# Café report

Sales were **up** for <b>Łódź</b> & Αθήνα.

1. First
2. Second

| Key | Value |
|---|---|
| alpha | beta |

![](my%20chart.png)

## Totals
"""
PICTURES = {
    "docx": lambda path: docx.Document(path).inline_shapes,
    "pptx": lambda path: [
        s for slide in pptx.Presentation(path).slides for s in slide.shapes if hasattr(s, "image")
    ],
    "pdf": lambda path: pypdf.PdfReader(path).pages[0].images,
    "xlsx": lambda path: openpyxl.load_workbook(path)["Notes"]._images,
}


@pytest.mark.parametrize("suffix", PICTURES)
def test_what_is_written_reads_back(orders, suffix):
    Image.new("RGB", (60, 40), "blue").save("my chart.png")
    path = f"outputs/report.{suffix}"
    write_document(path, TEXT, orders.groupby("channel").quantity.sum(), orders.head(30))
    text = read_document(path)
    web = orders.quantity[orders.channel == "web"].sum()
    for part in (
        "Café report",
        "up for <b>Łódź</b> & Αθήνα.",
        "Second",
        "beta",
        "wholesale",
        web,
        orders.order_id[29],
    ):
        assert str(part) in text
    assert len(PICTURES[suffix](path)) == 1


def test_text_stays_text_in_a_spreadsheet():
    texts = ["=1+1", "+49 30 1234", "@home", "007", "#N/A"]
    table = pd.DataFrame({"=head": texts, "id": 12345678901234567, "n": 1.5, "gap": float("nan")})
    table["day"] = pd.Timestamp("2026-03-16")
    table["zoned"] = pd.Timestamp("2026-03-16 09:00+01:00")
    write_document("out.xlsx", "# Q1: sales/returns", table)
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames == ["Q1 sales returns"]
    assert [(cell.value, cell.data_type) for cell in book.active["A"]] == [
        (t, "s") for t in ["=head", *texts]
    ]
    assert [cell.value for cell in book.active[2][1:]] == [
        "12345678901234567",
        1.5,
        None,
        datetime(2026, 3, 16),
        "2026-03-16T09:00:00+01:00",
    ]


def test_a_formula_with_no_saved_result_is_shown():
    book = openpyxl.Workbook()
    book.active.append([1, "=A1*2"])
    book.save("sums.xlsx")
    assert "| 1 | =A1*2 |" in read_document("sums.xlsx")


def test_small_numbers_are_not_printed_as_zero():
    write_document(
        "out.docx", pd.DataFrame({"p": [0.5, 0.00012], "year": [2026.0, None], "cost": [1234.5, 2]})
    )
    assert "| 0.50000 | 2026 | 1,234.50 |\n| 0.00012 |  | 2.00 |" in read_document("out.docx")


def test_a_failed_write_keeps_the_old_file():
    write_document("out.pdf", "Old")
    with pytest.raises(ToolError, match="cannot set the character '売'"):
        write_document("out.pdf", "売上")
    assert "Old" in read_document("out.pdf")


@pytest.mark.parametrize("suffix", PICTURES)
def test_a_damaged_or_missing_file(folder, suffix):
    (folder / f"bad.{suffix}").write_text("not a document")
    with pytest.raises(ToolError, match="damaged"):
        read_document(f"bad.{suffix}")
    with pytest.raises(ToolError, match=f"no file FILE.*There are: bad.{suffix}"):
        read_document(f"FILE.{suffix}")
