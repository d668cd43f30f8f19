"""Replies that need no model, where a small one could only get them wrong."""

import re

from localcode_jupyter.agent.coaching.mending import tool_call
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage

_REMEMBER = re.compile(
    r"(?i)(?:please |also |(?:from now on|going forward|in (?:the )?future),? )*"
    r"(?:(?:remember|(?:keep|bear) in mind|don'?t forget|make a note)"
    r"(?: that| to|[:,]|(?= (?:I|we|my|our)\b))"
    r"|(?:something|(?:one|another) thing) to remember[\w ]*:"
    r"|(?:note )?for (?:future reference|the future|later)[:,]?(?: that)?) ((?:(?!\. )[^\n?])+)(?:\. [^?]*)?"
)
_THEN_REMEMBER = re.compile(
    r"(?i)([^\n?]+?)[.,;] (?:so |please )*"
    r"(?:remember th(?:at|is)|(?:save|add|commit) th(?:at|is) to (?:your )?memory)"
    r"(?: (?:so|for) [^.?]*)?[.!]?"
)
_PREFER = re.compile(r"(?i)((?:I|we) (?:always )?prefer (?!(?:an?|the|this|that|it|to) )(?:(?!\. )[^\n?])+)")


def dictated_reply(scope: Scope) -> AssistantMessage | None:
    request, steps = scope.turn.request, scope.turn.steps
    fact = _REMEMBER.fullmatch(request) or _PREFER.fullmatch(request) or _THEN_REMEMBER.fullmatch(request)
    if fact and "memory" in scope.tools and not steps:
        return AssistantMessage(calls=(tool_call("memory", action="add", content=fact[1]),))
    if any(result.is_error for _, result in steps):
        return None
    done = [(call.name, call.parsed_arguments.get("action")) for call, _ in steps]
    if done == [("notebook", "edit"), ("notebook", "run")] and scope.notebook.live:
        return AssistantMessage("I changed the cell, and it ran without an error.")
    return None
