"""Putting outside text into Markdown so that it stays text."""

import html
import re
from collections.abc import Iterable, Sequence

DOLLAR = "<span>&#36;</span>"
"""A dollar sign that no front end pairs with another as maths."""

_SPECIAL = re.compile(r"[&<\\`*\[|~]|^[#>+-]|(?<![^\W_])_|_(?![^\W_])")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out characters that could hide or reorder what the user is reading."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def escape(text: str) -> str:
    """One line that renders as `text`."""
    return _SPECIAL.sub(lambda match: entities(match[0]), " ".join(text.split())).replace("$", DOLLAR)


def entities(text: str) -> str:
    """Jupyter looks for maths and code before it reads backslash escapes, but it cannot mistake these."""
    return re.sub(r"[^A-Za-z0-9 .,=\x80-\U0010ffff]", lambda match: f"&#{ord(match[0])};", text)


def plain(markdown: str) -> str:
    """Undo `escape`, for a front end that shows only text."""
    return html.unescape(markdown.replace(DOLLAR, "$"))


def code(text: str) -> str:
    ticks = fence_for(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"


def code_block(text: str, language: str = "") -> str:
    fence = fence_for(text)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def fence_for(text: str, least: int = 3) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
