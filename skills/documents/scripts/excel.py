"""Excel files. Text stays text: nothing that a user typed becomes a formula."""

import io
import math
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.drawing.image import Image
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from localcode_jupyter.errors import ToolError

from .blocks import Block, Heading, Paragraph, Picture, Table, as_markdown

MOST_ROWS, LONGEST_TEXT, LARGEST_EXACT = 1_048_575, 32_767, 10**15
BOLD = Font("Calibri", 11, bold=True)


def read(path: Path) -> Iterator[str]:
    """A formula gives its saved result, or itself where none was saved."""
    results, formulas = openpyxl.load_workbook(path, data_only=True), openpyxl.load_workbook(path)
    for sheet in results.worksheets:
        pairs = zip(sheet.values, formulas[sheet.title].values, strict=True)
        rows = [
            [typed if value is None else value for value, typed in zip(*pair, strict=True)] for pair in pairs
        ]
        yield f"# {sheet.title}"
        yield as_markdown([row for row in rows if any(value is not None for value in row)])


def write(blocks: list[Block], output: BinaryIO) -> None:
    """Each table has a sheet of its own, named by the heading above it. All else goes on Notes."""
    book = openpyxl.Workbook()
    notes: Worksheet = book.worksheets[0]
    notes.title, heading, row = "Notes", "", 1
    for block in blocks:
        match block:
            case Table():
                _fill(book.create_sheet(_sheet_name(heading)), block)
            case Heading() | Paragraph():
                heading = block.text if isinstance(block, Heading) else heading
                _put(notes, row, 1, block.text, bold=isinstance(block, Heading))
                row += 1
            case Picture():
                picture = Image(io.BytesIO(block.png))
                picture.width, picture.height = map(round, block.fitted(560, 400))
                notes.add_image(picture, f"A{row}")
                row += picture.height // 20 + 2
    has_notes = any(isinstance(block, Paragraph | Picture) for block in blocks)
    if not has_notes and len(book.worksheets) > 1:
        book.remove(notes)
    book.save(output)


def _sheet_name(heading: str) -> str:
    return " ".join(re.sub(r"[\\/*?:\[\]']", " ", heading).split())[:28] or "Sheet"


def _fill(sheet: Worksheet, table: Table) -> None:
    if len(table.rows) > MOST_ROWS:
        raise ToolError(f"A sheet holds {MOST_ROWS:,} rows. Split the table, or save it as CSV.")
    for row, values in enumerate([list[object](table.header), *table.rows], 1):
        for column, value in enumerate(values, 1):
            _put(sheet, row, column, value, bold=row == 1)
    for column, texts in enumerate(zip(*Table(table.header, table.rows[:200]).texts(), strict=True), 1):
        sheet.column_dimensions[get_column_letter(column)].width = min(max(map(len, texts)) + 3, 60)
    sheet.freeze_panes = "A2"


def _put(sheet: Worksheet, row: int, column: int, value: object, *, bold: bool) -> None:
    storable = _storable(value)
    if isinstance(storable, str) and len(storable) > LONGEST_TEXT:
        raise ToolError(
            f"Row {row} holds a text of over {LONGEST_TEXT:,} characters, Excel's limit. Shorten it."
        )
    cell = sheet.cell(row, column, storable)
    if isinstance(storable, str):
        cell.data_type = "s"
        cell.quotePrefix = storable.startswith(("=", "+", "-", "@"))  # It stays text after an edit too.
    if bold:
        cell.font = BOLD


def _storable(value: object) -> Any:
    """Text, where Excel's own kinds would lose something: long ids, time zones, infinity, early dates."""
    if isinstance(value, date) and (getattr(value, "tzinfo", None) or value.year < 1900):
        return value.isoformat()
    if isinstance(value, datetime):
        return value.date() if value.time() == time() else value
    if isinstance(value, int):
        return value if abs(value) < LARGEST_EXACT else str(value)
    if isinstance(value, Real | Decimal):
        return value if math.isfinite(value) else str(value)
    return value if isinstance(value, date | time | timedelta | None) else str(value)
