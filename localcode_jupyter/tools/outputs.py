"""Notebook outputs as the text and images that a model is sent."""

import re
from collections.abc import Iterable

lazy from markdownify import markdownify

from localcode_jupyter.conversation import FIGURE_SHOWN, Image
from localcode_jupyter.events import Output
from localcode_jupyter.tools.base import Outcome
from localcode_jupyter.tools.namespace import Execution

COMMAND_FAILED = "The command ended with status"
_IMAGE_TYPES = ("image/png", "image/jpeg")
_MOST_IMAGES = 4
_LONGEST_HTML = 200_000
_SAYS_NOTHING = re.compile(r"(?:<[\w.]+ (?:object|at 0x\w+)>)?")


def outcome_of(execution: Execution) -> Outcome:
    outputs = execution.outputs
    bundles = [output.get("data", {}) for output in outputs]
    images = [Image(kind, bundle[kind]) for bundle in bundles for kind in _IMAGE_TYPES if kind in bundle]
    status = f"{COMMAND_FAILED} {execution.exit_status}." * bool(execution.exit_status)
    return Outcome(
        "\n".join(filter(None, [text_of(outputs), status])),
        remark="; ".join(execution.changes),
        effects=(*execution.changes, *filter(None, [execution.hint])),
        is_error=bool(status) or any(output["output_type"] == "error" for output in outputs),
        images=tuple(images[-_MOST_IMAGES:]),
    )


def text_of(outputs: Iterable[Output]) -> str:
    lines = "".join(map(_text_of, outputs)).replace("\r\n", "\n").split("\n")
    # A progress bar leaves only its last state.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")


def _text_of(output: Output) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"])
    if output["output_type"] == "error":
        return "\n".join(output["traceback"]) + "\n"
    data = output["data"]
    if any(kind.startswith("image/") for kind in data):
        return f"{FIGURE_SHOWN}\n"
    text = "".join(data.get("text/markdown") or data.get("text/plain", ""))
    if "text/html" in data and _SAYS_NOTHING.fullmatch(text):
        text = markdownify("".join(data["text/html"])[:_LONGEST_HTML]).strip()
    return f"{text}\n"
