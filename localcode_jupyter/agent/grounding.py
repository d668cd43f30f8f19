"""Catching what weak models make up: data, numbers that no code produced, and files that are not there."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from localcode_jupyter.agent.coaching import only_asks
from localcode_jupyter.agent.prompt import transcript
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage
from localcode_jupyter.markup import code_block
from localcode_jupyter.text import clip_middle

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_SAVED_FILE = re.compile(
    r"(?i)\b(?:saved|wrote|written|exported|created)\b[^\n]*?([\w./-]+\.[a-z]{2,4}x?)\b(?!\()"
)
_NOT_CLAIMS = re.compile(r"(?s)```.*?(?:```|\Z)|(?m:^\s*\d+[.)] )")
_LONGEST_OUTPUT = 1500


def objection_to(reply: AssistantMessage, scope: Scope) -> str:
    """What to tell the model in place of accepting its reply. Empty if nothing is wrong."""
    if reply.calls:
        return _spoiled_table(reply, scope)
    steps = scope.turn.steps
    if steps and steps[-1][1].is_error and steps[-1][1].digest:
        return "The last step failed, so nothing is done yet. Reply with a corrected python block."
    if made_up := next(_unfounded(reply.text, scope), ""):
        if steps and steps[-1][1].digest:
            return f"{made_up} is not in the output. Answer with what the output says, or run more code."
        return "Do not guess. Reply with a python block that does it."
    return ""


def honest_answer(scope: Scope) -> AssistantMessage:
    """In place of an answer that the model would not put right."""
    ran = [result for _, result in scope.turn.steps if result.digest]
    if not ran:
        return AssistantMessage("I could not work this out. Try asking in smaller steps.")
    opening = "I could not do this. The last error was:" if ran[-1].is_error else "The last step gave:"
    shown = ran[-1].text if ran[-1].name in ("python", "shell") else ""
    return AssistantMessage(
        f"{opening}\n\n{code_block(clip_middle(shown, _LONGEST_OUTPUT), 'text')}"
        if shown
        else "I could not finish this."
    )


def _unfounded(answer: str, scope: Scope) -> Iterator[str]:
    claims = _NOT_CLAIMS.sub("", answer)
    for name in _SAVED_FILE.findall(claims):
        if not any(
            (folder / name).exists() for folder in (Path.cwd(), scope.project.folder)
        ) and name not in _given(scope):
            yield name
    if not (scope.turn.steps or scope.namespace.names()):
        return  # With no data in sight, a number is general knowledge.
    known = {_value(number) for number in _NUMBER.findall(_given(scope))}
    for number in _NUMBER.findall(claims):
        margin = 10 ** -len(number.partition(".")[2])
        if not any(abs(_value(number) - value * scale) < margin for value in known for scale in (1, 100)):
            yield number


def _given(scope: Scope) -> str:
    said = (
        each.content if each.role == "user" else each.text
        for each in transcript(scope)
        if each.role != "assistant"
    )
    ran = (call.arguments for call, result in scope.turn.steps if not result.is_error)
    return "\n".join([scope.knowledge.system_prompt(scope.connection.model), *said, *ran])


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def _spoiled_table(reply: AssistantMessage, scope: Scope) -> str:
    """A table must not be replaced by made-up rows, nor cut down on the way to an answer."""
    code = str(reply.calls[0].parsed_arguments.get("code", ""))
    used = scope.namespace.names_in(code)
    its_own = scope.turn.circumstances.after.keys() - scope.turn.circumstances.before.keys()
    for name in _tables(used.assigned - its_own, scope):
        if not (_tables(used.inputs, scope) or _names_a_file(code)):
            return f"{name} already exists. Do not create it again. Reply with a python block that uses it."
        if name in used.inputs and only_asks(scope.turn.request):
            return f"Do not assign to {name}: I only asked a question. Reply with a python block that prints."
    return ""


def _tables(names: Iterable[str], scope: Scope) -> list[str]:
    summaries = scope.namespace.summaries(names).items()
    return [name for name, summary in summaries if " DataFrame, " in summary.partition("\n")[0]]


def _names_a_file(code: str) -> bool:
    return any(os.access(text, os.F_OK) for text in re.findall(r"""['"]([^'"\n\0]+\.\w+)['"]""", code))
