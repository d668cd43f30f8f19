"""Why a small model's code must not run. Each objection says what to do instead."""

import os
import re
from pathlib import Path

from localcode_jupyter.agent.coaching.mending import mended_code
from localcode_jupyter.agent.coaching.mentions import tables_used_by
from localcode_jupyter.agent.coaching.skill_starts import skill_is_done, skill_text
from localcode_jupyter.agent.coaching.wording import FILE_NAME, wants_a_file, wants_an_explanation
from localcode_jupyter.agent.scope import Scope

_NO_CODE = "Now answer in plain words, with no code."


def fault_in(code: str, scope: Scope) -> str:
    if not code:
        return ""
    if wants_an_explanation(scope.turn.request):
        return _NO_CODE
    if scope.turn.steps and (objection := _going_nowhere(code, scope)):
        return objection
    if "localcode_jupyter" in code and not (
        skill_text(scope) or scope.turn.steps or scope.turn.request.count("localcode")
    ):
        return "Use plain pandas."  # It copies the code of a skill from an earlier message.
    its_own = scope.turn.circumstances.after.keys() - scope.turn.circumstances.before.keys()
    replaced = scope.namespace.tables(sorted(scope.namespace.names_in(code).assigned - its_own))
    if replaced and not (tables_used_by(code, scope) or _reloads(code, scope.turn.request)):
        return f"Use {replaced[0].name}, which exists already. Do not create it."
    return ""


def _going_nowhere(code: str, scope: Scope) -> str:
    """It repeats a step, hides an error, or returns to a file that a step has just written."""
    steps, last = scope.turn.steps, scope.turn.steps[-1][1]
    written = (call.parsed_arguments for call, result in steps[-2:] if result.ran)
    versions = (code, mended_code(code, scope))
    is_repeat = any(str(each.get("code") or each.get("source")).endswith(versions) for each in written)
    if last.is_error:
        return "Write different code." if is_repeat or re.search(r"(?m)^try:", code) else ""
    made = [
        name
        for name in FILE_NAME.findall(scope.turn.request)
        if name in scope.turn.calls[len(steps) - 1].arguments
    ]
    is_done = wants_a_file(scope.turn.request) and made and made[-1] in code and Path(made[-1]).is_file()
    return _NO_CODE if is_repeat or is_done or skill_is_done(scope) else ""


def _reloads(code: str, request: str) -> bool:
    """From a file, and as asked: otherwise the user's changes to the table would be lost."""
    files = list(filter(os.path.exists, re.findall(r"""['"]([^'"\n]+\.\w+)['"]""", code)))
    return bool(
        files and re.search(r"(?i)\b(?:re-?)?(?:load|read|open|import|restore|reset)\b|\bfix\b", request)
    )
