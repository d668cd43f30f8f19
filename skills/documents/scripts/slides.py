"""PowerPoint files. A heading starts a slide, and what does not fit goes on to the next."""

import io
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pptx
from pptx.enum.text import PP_ALIGN
from pptx.oxml.xmlchemy import OxmlElement
from pptx.presentation import Presentation
from pptx.slide import Slide
from pptx.util import Inches, Pt

from localcode_jupyter.errors import ToolError

from .blocks import Block, Heading, Paragraph, Picture, Table, as_markdown

TITLE_PAGE, TITLE_AND_TEXT, TITLE_ONLY = 0, 1, 5
LEFT, TOP, WIDTH, HEIGHT = 0.5, 1.7, 9, 5.3
LINES_A_SLIDE, LETTERS_A_LINE, ROWS_A_SLIDE, MOST_ROWS = 12, 70, 12, 600


def read(path: Path) -> Iterator[str]:
    for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
        yield f"# Slide {number}"
        yield from _texts(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text:
            yield f"Notes: {notes.text}"


def write(blocks: list[Block], output: BinaryIO) -> None:
    deck = pptx.Presentation()
    deck.core_properties.last_modified_by = deck.core_properties.comments = deck.core_properties.title = ""
    for title, content in _pages(blocks):
        match content:
            case []:
                _add_slide(deck, TITLE_PAGE, title)
            case [Table() as table]:
                _add_table(deck, title, table)
            case [Picture() as picture]:
                width, height = picture.fitted(WIDTH, HEIGHT)
                place = map(Inches, (LEFT + (WIDTH - width) / 2, TOP, width, height))
                _add_slide(deck, TITLE_ONLY, title).shapes.add_picture(io.BytesIO(picture.png), *place)
            case _:
                _add_text(_add_slide(deck, TITLE_AND_TEXT, title), content)
    deck.save(output)


def _texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n")
        elif getattr(shape, "has_table", False):
            yield as_markdown([[cell.text for cell in row.cells] for row in shape.table.rows])
        else:
            yield from _texts(getattr(shape, "shapes", ()))


def _pages(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    pages: list[tuple[str, list[Block]]] = []
    for block in blocks:
        if isinstance(block, Heading):
            pages.append((block.text, []))
        elif pages and (not pages[-1][1] or sum(map(_lines, [*pages[-1][1], block])) <= LINES_A_SLIDE):
            pages[-1][1].append(block)
        else:
            pages.append((pages[-1][0] if pages else "", [block]))
    return pages


def _lines(block: Block) -> int:
    if not isinstance(block, Paragraph):
        return LINES_A_SLIDE
    return sum(math.ceil(len(line) / LETTERS_A_LINE) or 1 for line in block.text.split("\n"))


def _add_slide(deck: Presentation, layout: int, title: str) -> Slide:
    slide: Slide = deck.slides.add_slide(deck.slide_layouts[layout])
    assert slide.shapes.title
    slide.shapes.title.text = title
    slide.shapes.title.text_frame.paragraphs[0].font.size = Pt(32)
    return slide


def _add_text(slide: Any, blocks: list[Block]) -> None:
    frame = slide.placeholders[1].text_frame
    for index, block in enumerate(blocks):
        assert isinstance(block, Paragraph)
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.level = min(max(block.depth - 1, 0), 4)
        if block.marker != "•":  # The layout gives every line a bullet, and python-pptx has no switch for it.
            paragraph.text = f"{block.marker} ".lstrip()
            paragraph._p.get_or_add_pPr().insert(0, OxmlElement("a:buNone"))
        paragraph.font.size = Pt(20)
        for span in block.spans:
            run = paragraph.add_run()
            run.text, run.font.bold, run.font.italic = span.text, span.bold, span.italic


def _add_table(deck: Presentation, title: str, block: Table) -> None:
    if len(block.rows) > MOST_ROWS:
        raise ToolError(f"A table of {len(block.rows):,} rows is too long for slides. Sum it up first.")
    (header, *rows), numeric = block.texts(), block.numeric_columns()
    for start in range(0, len(rows) or 1, ROWS_A_SLIDE):
        page = [header, *rows[start : start + ROWS_A_SLIDE]]
        place = map(Inches, (LEFT, TOP, WIDTH, 0.4 * len(page)))
        table = _add_slide(deck, TITLE_ONLY, title).shapes.add_table(len(page), len(header), *place).table
        for row, texts in enumerate(page):
            for column, text in enumerate(texts):
                paragraph = table.cell(row, column).text_frame.paragraphs[0]
                paragraph.text, paragraph.font.size = text, Pt(14 if len(header) < 6 else 10)
                paragraph.alignment = PP_ALIGN.RIGHT if numeric[column] else PP_ALIGN.LEFT
