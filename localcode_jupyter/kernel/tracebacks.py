"""Errors in the few lines that help a model, and that read the same on every run."""

import sysconfig
import traceback
from typing import Any

from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.text import clip_middle

AGENT_FILE = "<agent"
_LONGEST_MESSAGE = 1500


def error_line(error: BaseException) -> str:
    if isinstance(error, LocalCodeError):  # As a built-in skill raises it, with the cure in its message.
        return f"Error: {error}"
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}, in line {error.lineno}: {(error.text or '').strip()}"
    return clip_middle("".join(traceback.format_exception_only(error)).strip(), _LONGEST_MESSAGE)


def error_output(error: BaseException) -> dict[str, Any]:
    """The frames in the agent's own code, and where else it failed if that was not in a library."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"Line {frame.lineno}: {frame.line}" for frame in frames if frame.filename.startswith(AGENT_FILE)]
    lines = own[:1] + own[1:][-2:]
    last = frames[-1]
    in_library = (
        last.filename.startswith(("<", sysconfig.get_path("stdlib")))
        or "-packages" in last.filename
        or isinstance(error, LocalCodeError)
    )
    if lines and last.line and not in_library:
        lines.append(f"In {last.name}: {last.line}")
    line = error_line(error)
    evalue = line.partition(": ")[2]
    return {
        "output_type": "error",
        "ename": type(error).__name__,
        "evalue": evalue,
        "traceback": [*lines, line],
    }
