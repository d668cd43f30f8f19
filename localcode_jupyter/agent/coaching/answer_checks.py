"""Catching what a small model makes up: deeds, numbers that no code produced, files that are not there."""

import re
from collections.abc import Iterator
from pathlib import Path

from localcode_jupyter.agent.coaching.cell_edits import cell_to_edit
from localcode_jupyter.agent.coaching.conditions import years_left_out
from localcode_jupyter.agent.coaching.mending import changed_names, copied_names
from localcode_jupyter.agent.coaching.mentions import Mentions, tables_used_by
from localcode_jupyter.agent.coaching.openings import code_failed
from localcode_jupyter.agent.coaching.wording import (
    extreme_wanted,
    only_asks,
    wants_a_change,
    wants_a_file,
    wants_a_value,
)
from localcode_jupyter.agent.prompt import transcript
from localcode_jupyter.agent.results import NO_OUTPUT
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import FIGURE_SHOWN, AssistantMessage
from localcode_jupyter.markup import code_block
from localcode_jupyter.project.skills import SKILL_HEADING
from localcode_jupyter.text import clip_middle

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_SAVED_FILE = re.compile(
    r"(?i)\b(?:saved|wrote|written|exported|created)\b[^\n]*?([\w./-]+\.[a-z]{2,4}x?)\b(?!\()"
)
_DEED = re.compile(
    r"\bI(?: will\b|'ll|(?: have|'ve)? (?:(?!need)\w+ed|ran|made|wrote|drew)\b)|\bha(?:s|ve) been \w+"
    r"|\b(?:forgotten|saved)\b|\A`[^`]+`\Z"
)
_REMEMBERED = re.compile(r"\bI(?: have|'ve)? (?:saved|added|stored)\b.* to (?:my )?memory\b")
_NOT_CLAIMS = re.compile(r"(?s)```(?!text)\w+\n.*?(?:```|\Z)|(?m:^\s*\d+[.)] )")
_SAMPLE_VALUES = re.compile(r"(?m)^  .*$")
_LONGEST_OUTPUT = 1500
_LONGEST_VALUE = 80
_ROW = re.compile(r"(?m)^(\S.*?) {2,}(-?\d+(?:\.\d+)?)$")
_RESULT_ONLY = re.compile(r"\.(?:merge|join|rename|drop\w*|sort_\w+|\w?fill\w*|replace|assign|round|clip)\(")
_WHICH = re.compile(r"(?i)(?:which|who)\b")
ACT = "Reply with a python block that does it."


def fault_in(answer: str, scope: Scope) -> str:
    if code_failed(scope):
        return "That failed. Reply with a corrected python block."
    steps = scope.turn.steps
    if _DEED.search(answer) and not only_asks(scope.turn.request) and (not steps or steps[-1][1].is_error):
        return "That was not done. Say so." if steps else ACT
    if _REMEMBERED.search(answer) and steps and all(call.name != "memory" for call, _ in steps):
        return "Nothing was saved to memory. Say so."
    if any(_unfounded(answer, scope)):
        return "Answer with only what the output says." if steps else ACT
    if _names_other_rows(answer, scope):
        return "Answer only this question, in its own words."
    if (right := _extreme_row(scope)) and right.lower() not in answer.lower():
        return f"The answer is {right}. Say so."
    return ""


def honest_answer(scope: Scope) -> AssistantMessage:
    """In place of an answer that the model would not put right."""
    ran = [result for _, result in scope.turn.steps if result.ran]
    if not ran or ran[-1].name not in ("python", "shell"):
        return AssistantMessage("I could not finish this. Try asking in smaller steps.")
    opening = "I could not do this. The last error was:" if ran[-1].is_error else "The last step gave:"
    return AssistantMessage(f"{opening}\n\n{_quoted(ran[-1].text)}")


def with_its_result(answer: str, scope: Scope) -> str:
    """An answer that only points at the output is of no use in a variable, or once outputs are folded."""
    turn = scope.turn
    output = turn.steps[-1][1].text if turn.steps else ""
    if not only_asks(turn.request) or "\n" in output or len(output) > _LONGEST_VALUE:
        is_untold = bool(_printed_rows(scope)) and not (_WHICH.match(turn.request) or _NUMBER.search(answer))
    elif _NUMBER.fullmatch(output.removeprefix("-")):
        is_untold = not _NUMBER.search(answer)
    else:
        is_untold = bool(output) and turn.calls[-1].name == "python" and not _is_told(output, answer)
    return f"{answer}\n\n{_quoted(output)}" if is_untold else answer


def with_what_was_not_done(answer: str, scope: Scope) -> str:
    """The model reports what was asked for, whatever its code did."""
    turn = scope.turn
    if not turn.steps or any(call.name != "python" for call in turn.calls) or wants_a_file(turn.request):
        return answer
    code = _code_run(scope)
    if cell_to_edit(scope):
        return "I ran code, but did not change the cell. Say which line to change, and how."
    if (spared := copied_names(code)) and turn.steps[-1][1].text == NO_OUTPUT:
        return f'I worked on a copy, so `{spared[0]}` is unchanged. To change it, start with "Change".'
    if wants_a_change(turn.request) and _RESULT_ONLY.search(code) and not changed_names(code):
        return "The result is shown above, but no variable was changed."
    if years := years_left_out("\n".join([code, *(result.text for _, result in turn.steps)]), turn.request):
        return f"{answer}\n\nCheck this: the code never uses {years[0]}."
    return answer


def _code_run(scope: Scope) -> str:
    return "\n".join(str(call.parsed_arguments.get("code", "")) for call in scope.turn.calls)


def _is_told(value: str, answer: str) -> bool:
    return (
        value in (FIGURE_SHOWN, "True", "False")
        or ": " in value
        or value.removesuffix(" 00:00:00").lower() in answer.lower()
    )


def _printed_rows(scope: Scope) -> dict[str, float]:
    """The labels and values of the series that the last step showed."""
    last = [result.text for call, result in scope.turn.steps[-1:] if call.name == "python"]
    return {label: float(value) for text in last if "dtype: " in text for label, value in _ROW.findall(text)}


def _extreme_row(scope: Scope) -> str:
    """The model cannot be trusted to find the largest of a few printed numbers."""
    rows, extreme = _printed_rows(scope), extreme_wanted(scope.turn.request)
    return (max if extreme == "max" else min)(rows, key=rows.__getitem__) if rows and extreme else ""


def _names_other_rows(answer: str, scope: Scope) -> bool:
    """It gives the figure to a name that the code never picked, from an earlier answer or the summary."""
    code = _code_run(scope)
    outputs = (result.text for _, result in scope.turn.steps)
    used = "\n".join([scope.turn.request, code, *outputs]).lower()
    return wants_a_value(scope.turn.request) and any(
        value.lower() not in used
        for table in tables_used_by(code, scope)
        for column, values in Mentions(answer, table).values.items()
        for value in values
        if len(column.texts) > 1
    )


def _quoted(output: str) -> str:
    return code_block(clip_middle(output, _LONGEST_OUTPUT), "text")


def _unfounded(answer: str, scope: Scope) -> Iterator[str]:
    claims, given = _NOT_CLAIMS.sub("", answer), _given(scope)
    for name in _SAVED_FILE.findall(claims):
        if not any((folder / name).exists() for folder in (Path(), scope.project.folder)):
            yield name
    if not (scope.turn.steps or scope.namespace.names() or SKILL_HEADING in given):
        return  # With no data in sight, a number is general knowledge.
    known = set(map(_value, _NUMBER.findall(given)))
    for number in _NUMBER.finditer(claims):
        margin = 10 ** -len(number[0].partition(".")[2])
        scales = (1, 100) if re.match(r" ?(?:%|per ?cent)", claims[number.end() :]) else (1,)
        if not any(abs(_value(number[0]) - value * scale) < margin for value in known for scale in scales):
            yield number[0]


def _given(scope: Scope) -> str:
    said = (
        f"{_SAMPLE_VALUES.sub('', each.context)}\n{each.text}" if each.role == "user" else each.text
        for each in transcript(scope)
        if each.role != "assistant"
    )
    ran = (call.arguments for call, result in scope.turn.steps if not result.is_error)
    return "\n".join([scope.knowledge.standing_text, *said, *ran])


def _value(number: str) -> float:
    return float(number.replace(",", ""))
