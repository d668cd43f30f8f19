"""The loop: ask the model, carry out its calls, and go on until it answers."""

from collections import Counter
from dataclasses import replace

from localcode_jupyter.agent.calls import NOT_RUN, carry_out
from localcode_jupyter.agent.coaching.replies import checked_reply
from localcode_jupyter.agent.compaction import compact, fullness
from localcode_jupyter.agent.prompt import build_request
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage, Request, ToolCall, ToolResult
from localcode_jupyter.errors import ContextOverflow, TurnFailed
from localcode_jupyter.events import Notice, Replied

MOST_STEPS = 64
COMPACT_AT = 0.9
_MOST_REPEATS = 3
_REPEATED = (
    "Not run again: you just made this same call, and its result is above. Answer, or do something else."
)


def run_loop(scope: Scope, *, resume: bool = False) -> None:
    for step in range(MOST_STEPS):
        reply = _ask_model(scope, resume=resume and step == 0)
        if not (reply.text.strip() or reply.calls or scope.turn.steps):
            raise TurnFailed("The model gave an empty reply. Ask again, or pick another model with /model.")
        scope.store.save_turn(scope.thread, scope.turn, reply)
        scope.user.show(Replied(reply))
        if not reply.calls:
            if reply.truncated:
                scope.user.show(Notice("The reply was cut at the model's length limit."))
            return
        for call in reply.calls:
            scope.store.save_turn(scope.thread, scope.turn, _result_of(call, scope))
        if _going_in_circles(scope):
            raise TurnFailed("The agent stopped because it kept repeating itself. Try asking in other words.")
    raise TurnFailed(f"The agent stopped after {MOST_STEPS} steps without finishing. /resume lets it go on.")


def _ask_model(scope: Scope, *, resume: bool) -> AssistantMessage:
    if fullness(scope) >= COMPACT_AT:
        compact(scope)
    try:
        return _reply_to(replace(build_request(scope), resume=resume), scope)
    except ContextOverflow:
        if not compact(scope, thoroughly=True):
            raise
        return _reply_to(build_request(scope), scope)


def _reply_to(request: Request, scope: Scope) -> AssistantMessage:
    scope.answer_now.clear()
    if scope.connection.model.calls_tools:
        return scope.connection.reply(request, scope.user)
    return checked_reply(request, scope)


def _result_of(call: ToolCall, scope: Scope) -> ToolResult:
    # Running `prices *= 2` twice by mistake would silently spoil the user's data.
    for last, result in scope.turn.steps[-1:]:
        if _same(call, last) and result.text != NOT_RUN and (call.name == "python" or not result.ran):
            return ToolResult(call.id, call.name, _REPEATED, is_error=True)
    return carry_out(call, scope)


def _going_in_circles(scope: Scope) -> bool:
    """Running the same check after each new edit is no circle."""
    counts: Counter[tuple[str, str, str]] = Counter()
    made = set()
    for call, result in scope.turn.steps:
        if (call.name, call.arguments) not in made and not result.is_error:
            counts.clear()
        made.add((call.name, call.arguments))
        counts[call.name, call.arguments, result.digest] += 1
    not_run = counts[call.name, call.arguments, ""]
    return not_run + counts[call.name, call.arguments, result.digest] * result.ran >= _MOST_REPEATS


def _same(call: ToolCall, other: ToolCall) -> bool:
    return (call.name, call.arguments) == (other.name, other.arguments)
