"""Why a small model's code must not run. Each objection says what to do instead."""

import os
import re

from localcode_jupyter.agent.coaching.mentions import tables_used_by
from localcode_jupyter.agent.scope import Scope


def fault_in(code: str, scope: Scope) -> str:
    if not code:
        return ""
    for _, last in scope.turn.steps[-1:]:
        written = (call.parsed_arguments for call, result in scope.turn.steps[-2:] if result.ran)
        if any(str(each.get("code") or each.get("source")).endswith(code) for each in written):
            return "Write different code." if last.is_error else "Now answer in plain words, with no code."
    its_own = scope.turn.circumstances.after.keys() - scope.turn.circumstances.before.keys()
    replaced = scope.namespace.tables(sorted(scope.namespace.names_in(code).assigned - its_own))
    if replaced and not (tables_used_by(code, scope) or _names_a_file(code)):
        return f"Use {replaced[0].name}, which exists already. Do not create it."
    return ""


def _names_a_file(code: str) -> bool:
    return any(map(os.path.exists, re.findall(r"""['"]([^'"\n]+\.\w+)['"]""", code)))
