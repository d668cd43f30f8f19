"""Guessing the next tokens from the context, so that the model can check many in one pass.

An agent mostly rewrites what it has just read. A guess depends on the tokens alone, never on timings:
batch size changes rounding, and the same request should give the same answer.
"""

from collections.abc import Iterable

LONGEST_DRAFT = 31
_DRAFT_FOR_MATCH = ((24, 31), (8, 15))
"""The longer a repetition has lasted, the longer it is likely to go on. With the token before it, a draft
fills whole tiles of 16 rows: on a processor, smaller batches cost nearly as much as single tokens."""


class Drafter:
    def __init__(self, tokens: Iterable[int]) -> None:
        self._text = ""  # One character a token, for the speed of str.rfind.
        self.extend(tokens)

    def extend(self, tokens: Iterable[int]) -> None:
        self._text += "".join(map(chr, tokens))

    def draft(self, limit: int) -> list[int]:
        for match, size in _DRAFT_FOR_MATCH:
            start = self._text.rfind(self._text[-match:], 0, -1)
            if start >= 0:
                return list(map(ord, self._text[start + match : start + match + min(size, limit)]))
        return []
