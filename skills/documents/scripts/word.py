"""Word files."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import docx
import docx.table
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches

from .blocks import Block, Heading, Paragraph, Picture, Table, as_markdown


def read(path: Path) -> Iterator[str]:
    for item in docx.Document(str(path)).iter_inner_content():
        if isinstance(item, docx.table.Table):
            yield as_markdown([[cell.text for cell in row.cells] for row in item.rows])
        elif item.text.strip():
            kind, _, level = ((item.style and item.style.name) or "").partition(" ")
            marks = {"Title": "# ", "Heading": "#" * int(level if level.isdigit() else 1) + " ", "List": "- "}
            yield marks.get(kind, "") + item.text


def write(blocks: list[Block], output: BinaryIO) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.styles["Normal"].font.name = "Calibri"
    for block in blocks:
        match block:
            case Heading():
                document.add_heading(block.text, block.level)
            case Paragraph():
                _add_paragraph(document, block)
            case Table():
                _add_table(document, block)
            case Picture():
                document.add_picture(io.BytesIO(block.png), *map(Inches, block.fitted(6, 4.5)))
    document.save(output)


def _add_paragraph(document: Document, block: Paragraph) -> None:
    # Word's own numbering would run on from one list into the next.
    paragraph = document.add_paragraph(f"{block.marker}\t" if block.marker else "")
    paragraph.paragraph_format.left_indent = Inches(0.3 * block.depth)
    if block.marker:
        paragraph.paragraph_format.first_line_indent = Inches(-0.3)
    for span in block.spans:
        run = paragraph.add_run(span.text)
        run.bold, run.italic, run.font.name = span.bold, span.italic, "Consolas" if span.code else None


def _add_table(document: Document, block: Table) -> None:
    table = document.add_table(0, len(block.header), "Light List Accent 1")
    numeric = block.numeric_columns()
    for texts in block.texts():
        for cell, text, is_number in zip(table.add_row().cells, texts, numeric, strict=True):
            cell.text = text
            if is_number:
                cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.add_paragraph()
