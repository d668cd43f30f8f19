"""Telling a cell that is a message from a cell that is code. This runs before every cell."""

import re

SKILL_NAME = re.compile(r"\$(?![A-Z_\d]+(?:\s|$))([^\W\d_](?:[\w.-]*\w)?)(?=[,:;.!?]?(?:\s|$))")
"""`$5` and `$HOME` are plain text."""

# A line must match in one way only, or each would double the time that an ordinary cell waits.
_PREAMBLE = r"(?:[ \t]*(?:#.*|\r)?\n)*[ \t]*"
_MESSAGE_CELL = re.compile(
    rf"{_PREAMBLE}(?:%%agent(?=\s|$)|(?={SKILL_NAME.pattern})|%agent(?=[ \t].*(?:\n\s*)?\Z))"
)


def agent_text(source: str) -> str | None:
    """The flags and the message, untouched, of a cell that holds nothing else."""
    match = _MESSAGE_CELL.match(source)
    return source[match.end() :] if match else None
