"""Beginning a small model's reply for it. Told to act, it often only says that it will."""

import json
import re

from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import ToolCall, UserMessage

CODE = "```python\n"

_REMEMBER = re.compile(r"(?i)(?:please )?remember(?: that|:) ([^\n?]+)")
_FORGET = re.compile(r"(?i)(?:please )?forget (?:that|about|what|my|our|the)\b")
_SKILL_CODE = re.compile(r"(?ms)^Skill \$.*?^```python\n(\S+(?: \S+)?)")


def dictated_call(scope: Scope) -> ToolCall | None:
    """What is to be remembered is saved in the user's own words."""
    dictated = _REMEMBER.fullmatch(scope.turn.request)
    if dictated and "memory" in scope.tools and not scope.turn.steps:
        return ToolCall("memory", json.dumps({"action": "add", "content": dictated[1]}, ensure_ascii=False))
    return None


def opening_for(scope: Scope) -> str:
    message, steps = scope.turn.messages[0], scope.turn.steps
    if steps:
        return CODE if steps[-1][1].is_error and steps[-1][1].digest else ""
    if scope.permissions.mode == "plan":
        return ""
    if "memory" in scope.tools and _FORGET.match(message.text):
        return f'{CODE}tools.memory(action="remove", old="'
    skill = _SKILL_CODE.search(message.context) if isinstance(message, UserMessage) else None
    return CODE + skill[1] if skill else ""
