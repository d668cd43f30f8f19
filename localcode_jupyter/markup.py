"""Putting outside text into Markdown so that it stays text."""

import re
from collections.abc import Iterable, Sequence


def escape(text: str) -> str:
    """One line that renders as `text`."""
    line = re.sub(r"[\\`*\[\]|~#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    # Jupyter finds maths before it reads Markdown's escapes, but skips what is inside a code span.
    return line.replace("&", "&amp;").replace("<", "&lt;").replace("$", "`$`")


def code(text: str) -> str:
    ticks = _longer_fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"


def code_block(text: str, language: str = "") -> str:
    fence = _longer_fence(text, 3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
