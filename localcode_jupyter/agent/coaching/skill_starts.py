"""Beginning a skill's code for a small model, with what the request names in place of its capitals."""

import re
from collections.abc import Iterator

from localcode_jupyter.agent.coaching.mentions import Mentions, likeliest, tables_in_view
from localcode_jupyter.agent.coaching.wording import FILE_NAME, stems
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.project.skills import SKILL_HEADING
from localcode_jupyter.syntax import SKILL_NAME

_BLOCK = re.compile(r"(?ms)^([^\n]*)\n\n?```python\n(.*?)\n```")
"""A skill's block, and the line that leads to it."""
_PLACEHOLDER = re.compile(r"\b[A-Z][A-Z_-]{3,}\b(?:\.\w+)?")
_FILE_OPTION = re.compile(r'`(\w+)="FILE\.\w+"`')
_CHOICE_OPTION = re.compile(r"`(\w+)` is ((?:\w+, )+\w+ or \w+)")
_FIRST_WORDS = re.compile(r"\s*\S*(?: \S+)?")


def skill_text(scope: Scope) -> str:
    """That of the skills which went with this turn's message."""
    return scope.turn.message.context.partition(SKILL_HEADING)[2]


def skill_is_done(scope: Scope) -> bool:
    """A block has worked, and the others are no further steps: it is the only one, or they are templates."""
    blocks, steps = [code for _, code in _BLOCK.findall(skill_text(scope))], scope.turn.steps
    is_one_step = len(blocks) == 1 or any(map(_PLACEHOLDER.search, blocks))
    return is_one_step and any(call.name == "python" and not result.is_error for call, result in steps)


def skill_start(scope: Scope) -> str:
    """The start of the block that fits best, up to where the model has something to decide."""
    request, blocks = SKILL_NAME.sub("", scope.turn.request), _BLOCK.findall(skill_text(scope))
    if not blocks:
        return ""
    words = stems(FILE_NAME.sub("", request))
    _, code = max(blocks, key=lambda block: len(stems(block[0]) & words))
    values, start, end = _values(request, scope), "", 0
    for placeholder in _PLACEHOLDER.finditer(code):
        kind, lead = "FILE" if "FILE." in placeholder[0] else placeholder[0], code[end : placeholder.start()]
        if not values.get(kind):
            # A second column may not be wanted at all.
            return start if kind == "COLUMN" and kind in code[:end] else start + lead
        start, end = start + lead + values[kind].pop(0), placeholder.end()
    if start:
        options = _options(request, values["FILE"], skill_text(scope)) if code[end:].startswith('"') else ()
        return start + "".join(f'", {name}="{value}' for name, value in options)
    return re.findall(_FIRST_WORDS, code)[0] if re.search(r"\w", request) else f"{code}\n"


def _options(request: str, files: list[str], skill: str) -> Iterator[tuple[str, str]]:
    for name, choices in _CHOICE_OPTION.findall(skill):
        if chosen := sorted(stems(choices) & stems(request)):
            yield name, chosen[0]
    yield from zip(_FILE_OPTION.findall(skill), files, strict=False)


def _values(request: str, scope: Scope) -> dict[str, list[str]]:
    values = {"FILE": FILE_NAME.findall(request)}
    if tables := tables_in_view(scope):
        mentions = Mentions(request, likeliest(tables, request))
        # The one to go by comes first, as an x does.
        columns = sorted(mentions.columns, key=lambda each: (each not in mentions.groups, each.holds_numbers))
        values |= {"TABLE": [mentions.table.name], "COLUMN": [column.name for column in columns]}
    return values
