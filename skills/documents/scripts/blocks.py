"""A document's content, in a form that every format can write."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from numbers import Number
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from localcode_jupyter import markup
from localcode_jupyter.kit.installing import load
from localcode_jupyter.kit.pictures import open_picture
from localcode_jupyter.pictures import upright

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    spans: list[Span]
    marker: str = ""
    """A list item's bullet or number."""
    depth: int = 0

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[object]]

    def texts(self) -> list[list[str]]:
        """The header and the rows as they are printed. A column of fractions gets one number of decimals."""
        columns = [_printed(column) for column in zip(*self.rows, strict=True)]
        return [self.header, *map(list, zip(*columns, strict=True))]

    def numeric_columns(self) -> list[bool]:
        return [
            all(isinstance(row[index], Number | None) for row in self.rows)
            for index in range(len(self.header))
        ]


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int
    height: int

    def fitted(self, width: float, height: float) -> tuple[float, float]:
        scale = min(width / self.width, height / self.height)
        return self.width * scale, self.height * scale


type Block = Heading | Paragraph | Table | Picture


def to_blocks(parts: Iterable[object]) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        if isinstance(part, str):
            tokens = MarkdownIt("js-default").parse(NOT_IN_XML.sub("", part))
            blocks += _blocks_in(SyntaxTreeNode(tokens), "", 0)
        elif isinstance(part, list | tuple):
            blocks += to_blocks(part)
        else:
            blocks.append(_from_frame(part))
    return blocks


def as_markdown(rows: Sequence[Sequence[object]]) -> str:
    """For the readers."""
    texts = [[" ".join(_text(value).split()) for value in row] for row in rows]
    return markup.table(texts[0], texts[1:]) if texts else ""


def _from_frame(value: object) -> Table:
    frame = load("localcode_jupyter.kit.tables").as_table(value)
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = [[_text(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]
    return Table([_text(name) for name in frame.columns], rows)


def _blocks_in(parent: SyntaxTreeNode, marker: str, depth: int) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "heading":
            yield Heading(_plain(node), int(node.tag[1]))
        elif node.type == "paragraph":
            if spans := list(_spans(node, Span(""))):
                yield Paragraph(spans, marker, depth)
            yield from (_picture(str(each.attrs["src"])) for each in node.walk() if each.type == "image")
        elif node.type in {"fence", "code_block"}:
            yield Paragraph([Span(node.content.rstrip(), code=True)], marker, depth)
        elif node.type == "table":
            header, *rows = [
                list(map(_plain, row.children)) for part in node.children for row in part.children
            ]
            yield Table(header, [list(row) for row in rows])
        elif node.type.endswith("_list"):
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                yield from _blocks_in(item, f"{number}." if node.type == "ordered_list" else "•", depth + 1)
        else:
            yield from _blocks_in(node, marker, depth)
        marker = ""


def _spans(parent: SyntaxTreeNode, style: Span) -> Iterator[Span]:
    for node in parent.children:
        if node.type in {"text", "code_inline"} and node.content:
            yield Span(node.content, style.bold, style.italic, node.type == "code_inline")
        elif node.type.endswith("break"):
            yield Span("\n")
        elif node.type != "image":
            yield from _spans(
                node, Span("", style.bold or node.tag == "strong", style.italic or node.tag == "em")
            )
        if node.type == "link" and _plain(node) != node.attrs["href"]:
            yield Span(f" ({node.attrs['href']})")


def _plain(node: SyntaxTreeNode) -> str:
    return "".join(span.text for span in _spans(node, Span("")))


def _picture(source: str) -> Picture:
    picture, png = upright(open_picture(unquote(source))), io.BytesIO()
    picture.save(png, "PNG")
    return Picture(png.getvalue(), *picture.size)


def _printed(column: Sequence[object]) -> list[str]:
    fractions = [value for value in column if isinstance(value, float) and math.isfinite(value) and value % 1]
    # Cents, or as many decimals as the smallest fraction needs to show two figures.
    decimals = max((max(2, 1 - math.floor(math.log10(abs(value)))) for value in fractions), default=0)
    style = ".0f" if not fractions else f",.{decimals}f" if decimals <= 6 else ".10g"
    return [format(value, style) if isinstance(value, float) else _text(value) for value in column]


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        value = value.date()
    return "" if value is None else NOT_IN_XML.sub("", str(value))
