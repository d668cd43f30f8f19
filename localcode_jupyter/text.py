"""Measuring, shortening and reading text."""

import hashlib
import json
import re
import string
from typing import Any

_LETTERS = (string.ascii_letters + " ").encode()


def estimate_tokens(text: str) -> int:
    """Errs high. Digits and punctuation often take a token each, so tables cost far more than prose."""
    encoded = text.encode(errors="replace")
    others = len(encoded.translate(None, _LETTERS))
    continuation_bytes = len(encoded) - len(text)
    return (len(encoded) - others) // 4 + others - continuation_bytes * 3 // 4 + 1


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def clip_middle(text: str, limit: int, note: str = "") -> str:
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[len(text) - limit // 3 :]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters left out{note} …]\n{tail}"


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)


def parse_json(text: str | bytes) -> Any:
    """Raises `ValueError`, whatever is wrong with the text."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def encodable(text: str) -> str:
    """A lone surrogate could be neither stored nor sent. Two that make a character are joined."""
    if text.isascii():
        return text
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return joined.encode(errors="backslashreplace").decode()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()
