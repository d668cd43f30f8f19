"""Writing PDF files, in the DejaVu fonts that come with Matplotlib: PDF's own have only Western letters."""

import io
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
from reportlab import platypus
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from localcode_jupyter.errors import ToolError

from .blocks import Block, Heading, Paragraph, Picture, Span, Table

FONT = "DejaVuSans"
FACES = [f"{FONT}{face}" for face in ("", "-Bold", "-Oblique", "-BoldOblique")]
MARGIN = 56
WIDTH = A4[0] - 2 * MARGIN - 12


def write(blocks: list[Block], output: BinaryIO) -> None:
    _known_letters()
    page = platypus.SimpleDocTemplate(output, pagesize=A4, leftMargin=MARGIN, rightMargin=MARGIN, title="")
    try:
        page.build([_flowable(block) for block in blocks])
    except platypus.LayoutError as error:
        raise ToolError("A row of a table is taller than a page. Write a .docx or .xlsx file.") from error


@cache
def _known_letters() -> frozenset[str]:
    folder = Path(matplotlib.get_data_path(), "fonts/ttf")
    fonts = [TTFont(name, folder / f"{name}.ttf") for name in (*FACES, f"{FONT}Mono")]
    for font in fonts:
        pdfmetrics.registerFont(font)
    pdfmetrics.registerFontFamily(FONT, *FACES)
    right_to_left = range(0x590, 0x900)  # They would come out backwards.
    return frozenset(chr(code) for code in fonts[0].face.charToGlyph if code not in right_to_left)


def _flowable(block: Block) -> platypus.Flowable:
    match block:
        case Heading():
            size = max(22 - 4 * block.level, 11)
            style = _style(size, spaceBefore=12, spaceAfter=6, keepWithNext=True)
            return platypus.Paragraph(_marked(Span(block.text, bold=True)), style)
        case Paragraph():
            indent = 18 * block.depth
            style = _style(10, spaceAfter=6, leftIndent=indent, bulletIndent=indent - 18)
            return platypus.Paragraph("".join(map(_marked, block.spans)), style, block.marker or None)
        case Table():
            return _table(block)
        case Picture():
            return platypus.Image(io.BytesIO(block.png), *block.fitted(WIDTH, 360))


def _table(block: Table) -> platypus.Table:
    texts = block.texts()
    letters = [min(max(map(len, column)), 40) + 4 for column in zip(*texts, strict=True)]
    size = min(9, WIDTH / (0.62 * sum(letters)))
    if size < 4:
        raise ToolError("The table is too wide for a page. Leave out some columns, or write a .xlsx file.")
    styles = [_style(size, alignment=TA_RIGHT if right else TA_LEFT) for right in block.numeric_columns()]
    rows = [
        [
            platypus.Paragraph(_marked(Span(text, not index)), style)
            for text, style in zip(row, styles, strict=True)
        ]
        for index, row in enumerate(texts)
    ]
    table = platypus.Table(
        rows, [WIDTH * count / sum(letters) for count in letters], repeatRows=1, spaceAfter=10
    )
    table.setStyle(
        [("BACKGROUND", (0, 0), (-1, 0), "#dbe5f1"), ("LINEBELOW", (0, 0), (-1, -1), 0.3, "#b8c4d4")]
    )
    return table


def _style(size: float, **more: Any) -> ParagraphStyle:
    return ParagraphStyle("", fontName=FONT, bulletFontName=FONT, fontSize=size, leading=1.4 * size, **more)


def _marked(span: Span) -> str:
    if unknown := [letter for letter in span.text if letter not in _known_letters() and not letter.isspace()]:
        raise ToolError(f"This PDF writer cannot set the character {unknown[0]!r}. Write a .docx file.")
    text = escape(span.text, quote=False).replace("\n", "<br/>")
    if span.code:
        return f'<font face="{FONT}Mono">{text.replace("  ", "&nbsp; ")}</font>'
    text = f"<b>{text}</b>" if span.bold else text
    return f"<i>{text}</i>" if span.italic else text
