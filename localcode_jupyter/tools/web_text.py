"""A downloaded page, as text that a model can read."""

import io
import re
import time
import warnings
from contextlib import suppress
from urllib.parse import urljoin

import httpx
from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from localcode_jupyter.errors import ToolError
from localcode_jupyter.text import clip
from localcode_jupyter.tools.base import Outcome
from localcode_jupyter.tools.formats import load_image, pdf_pages
from localcode_jupyter.tools.web_client import MOST_BYTES, SECONDS, Page

MOST_TEXT_BYTES = 2_000_000
_NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, button, select, dialog, [role=navigation]"
)
_LONG_LIST = 200
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def read_page(page: Page) -> Outcome:
    if page.status >= 300:
        raise ToolError(_failure(page))
    is_pdf = page.content.startswith(b"%PDF-")
    if not page.is_whole and (is_pdf or page.media_type in _PICTURES):
        raise ToolError(f"It is larger than {MOST_BYTES // 10**6} MB. Download it with python or shell.")
    if page.media_type in _PICTURES:
        image, size = load_image(io.BytesIO(page.content))
        return Outcome(f"An image of {size} pixels.", f"Image, {size}", images=(image,))
    text = _pdf_text(page) if is_pdf else _text(page)
    return Outcome(text or "The page holds no text. It may need JavaScript.", f"{len(text):,} characters")


def _failure(page: Page) -> str:
    status = f"{page.url.host} answered {page.status} {httpx.codes.get_reason_phrase(page.status)}".strip()
    with suppress(ToolError):
        return f"{status}.\n{clip(_text(page), 500)}".strip()
    return f"{status}."


def _pdf_text(page: Page) -> str:
    deadline = time.monotonic() + SECONDS
    pages = []
    for text in pdf_pages(io.BytesIO(page.content)):
        pages.append(text)
        if time.monotonic() > deadline:
            pages.append(f"[Reading stopped after {SECONDS} seconds.]")
            break
    return "\n".join(pages)


def _text(page: Page) -> str:
    content = page.content[:MOST_TEXT_BYTES]
    if "html" in page.media_type or re.match(rb"(?i)\s*<!doctype html", content):
        # Its advice on odd markup is for programmers, and would land in the user's cell.
        warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=__name__)
        text = _markdown(BeautifulSoup(content, "lxml", from_encoding=page.charset), str(page.url))
    else:
        headers = {"content-type": f"text/plain; charset={page.charset or 'utf-8'}"}
        text = httpx.Response(200, headers=headers, content=content).text.removeprefix("\ufeff")
        if "\0" in text:
            kind = page.media_type or "a file"
            raise ToolError(f"That is {kind}, not text. Download it with python or shell.")
    cut = f"\n[Only the first {MOST_TEXT_BYTES // 10**6} MB were read.]"
    return text + cut if len(page.content) > MOST_TEXT_BYTES else text


def _markdown(document: BeautifulSoup, address: str) -> str:
    title = document.title.get_text(strip=True) if document.title else ""
    for element in document.select(_NOT_CONTENT):
        element.decompose()
    main = document.select_one("main, [role=main]")
    body = main if main and main.get_text(strip=True) else document.body
    if body is None:
        return ""
    base = document.select_one("base[href]")
    _simplify_links(body, address, str(base["href"]) if base else "")
    _number_long_lists(body)
    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        text = converter.convert_soup(body).strip()
    except RecursionError:  # Unclosed tags can nest thousands deep.
        text = body.get_text("\n", strip=True)
    return f"{title}\n\n{text}" if title and text and title not in text.partition("\n")[0] else text


def _number_long_lists(body: Tag) -> None:
    # markdownify counts the items before each item, which takes quadratic time.
    for ordered in body.find_all("ol"):
        items = ordered.find_all("li", recursive=False)
        if len(items) > _LONG_LIST:
            ordered.name, start = "ul", str(ordered.get("start", ""))
            for number, item in enumerate(items, int(start) if start.isdecimal() else 1):
                item.insert(0, f"{number}. ")


def _simplify_links(body: Tag, address: str, base: str) -> None:
    for image in body.find_all("img"):
        image.name, image.string = "span", f"[Image: {image['alt']}]" if image.get("alt") else ""
    for link in body.find_all("a", href=True):
        target = str(link["href"]).strip()
        link.attrs = {}
        with suppress(ValueError):
            if not target.startswith(("#", "javascript:", "data:")):
                link["href"] = urljoin(urljoin(address, base), target)
