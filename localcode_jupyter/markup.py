"""Putting outside text into Markdown so that it stays text."""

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
    # Entities, because Jupyter looks for maths and code before it reads backslash escapes.
    line = _SPECIAL.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))
    return line.replace("$", DOLLAR)


def code(text: str) -> str:
    ticks = _longer_fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"


def code_block(text: str, language: str = "") -> str:
    fence = _longer_fence(text, 3)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
