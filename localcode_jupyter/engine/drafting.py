"""Guessing the next tokens from the context, so that the model can check many in one pass.

An agent mostly rewrites what it has just read. A guess depends on the tokens alone, never on timings:
batch size changes rounding, and the same request should give the same answer.
"""

from collections.abc import Iterable

LONGEST_DRAFT = 31
_DRAFT_FOR_MATCH = ((24, 31), (10, 15), (4, 3))
"""The longer a repetition has lasted, the longer it is likely to go on. With the token before it, a draft
fills whole tiles of rows. On a processor 4 rows cost as much as two single tokens, and 16 as much as four."""
_COPIED_RUN, _LONGEST_CHANGE, _REJOINED, _LONGEST_SKIP = 8, 16, 2, 28
"""After a run was copied and then changed, two tokens that match just past the run show where it goes on."""


class Drafter:
    def __init__(self, tokens: Iterable[int]) -> None:
        self._text = ""  # One character a token, for the speed of str.rfind.
        self.extend(tokens)

    def extend(self, tokens: Iterable[int]) -> None:
        self._text += "".join(map(chr, tokens))

    def draft(self, limit: int) -> list[int]:
        start, size = self._after_repeat() or self._after_change() or (0, 0)
        return list(map(ord, self._text[start : start + min(size, limit)]))

    def _after_repeat(self) -> tuple[int, int] | None:
        for match, size in _DRAFT_FOR_MATCH:
            if (start := self._text.rfind(self._text[-match:], 0, -1)) >= 0:
                return start + match, size
        return None

    def _after_change(self) -> tuple[int, int] | None:
        text = self._text
        for changed in range(1, _LONGEST_CHANGE + 1):
            run = text[-_COPIED_RUN - changed : -changed]
            if len(run) == _COPIED_RUN and (start := text.rfind(run, 0, -changed - 1)) >= 0:
                end = start + _COPIED_RUN
                place = text.find(text[-_REJOINED:], end, min(end + _LONGEST_SKIP, len(text) - 1))
                return (place + _REJOINED, _DRAFT_FOR_MATCH[-1][1]) if place >= 0 else None
        return None
