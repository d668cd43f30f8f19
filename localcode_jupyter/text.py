"""Measuring and shortening text."""

import hashlib
import string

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


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()
