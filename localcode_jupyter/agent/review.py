"""Looking back over a thread, now and then, for things to remember."""

import threading
from dataclasses import replace

from localcode_jupyter.agent.calls import workbench
from localcode_jupyter.agent.coaching.wording import states_for_good
from localcode_jupyter.agent.prompt import build_request
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.agent.toolbox import read_call
from localcode_jupyter.conversation import ToolCall, ToolResult, UserMessage
from localcode_jupyter.errors import LocalCodeError, ToolError
from localcode_jupyter.events import Aside

EVERY_TURNS = 10
_MOST_STEPS = 3
_MOST_TOKENS = 400
_LOOK_BACK = (
    "Look back over this conversation. If I stated a lasting preference or a fact about this project that is "
    "not in your memory or instructions, save it with the memory tool. Save no results, and no secrets. "
    "If there is nothing to save, reply: Nothing."
)


def review_if_due(scope: Scope) -> None:
    if (
        len(scope.thread.turns) % EVERY_TURNS
        or "memory" not in scope.tools
        or scope.permissions.mode == "plan"
    ):
        return
    key = f"review-{scope.turn.id}"
    scope.user.show(Aside(key, "Reviewing Memory..."))
    threading.Thread(target=_review, args=(scope, key), name="localcode-review", daemon=True).start()


def _review(scope: Scope, key: str) -> None:
    told: list[str] = []
    try:
        _look_back(scope, told)
    except LocalCodeError as error:
        told.append(f"It could not be finished: {error}")
    except KeyboardInterrupt:
        told.append("It was stopped.")
    scope.user.show(Aside(key, f"Reviewed memory. {' '.join(told) or 'Nothing was saved.'}"))


def _look_back(scope: Scope, told: list[str]) -> None:
    request = replace(build_request(scope), background=True, max_tokens=_MOST_TOKENS)
    messages = [*request.messages, UserMessage(_LOOK_BACK)]
    for _ in range(_MOST_STEPS):
        reply = scope.connection.reply(replace(request, messages=list(messages)))
        calls = tuple(call for call in reply.calls if _is_credible(call, scope))
        results = [_save(call, scope, told) for call in calls]
        if not any(result.is_error and result.name == "memory" for result in results):
            return
        messages += [replace(reply, calls=calls), *results]


def _is_credible(call: ToolCall, scope: Scope) -> bool:
    """A small model would save its own examples, or remove what it should keep."""
    arguments = call.parsed_arguments
    stated = (states_for_good(turn.request, str(arguments.get("content"))) for turn in scope.history)
    return scope.connection.model.calls_tools or (arguments.get("action") == "add" and any(stated))


def _save(call: ToolCall, scope: Scope, told: list[str]) -> ToolResult:
    try:
        outcome = read_call(call, {"memory": scope.tools["memory"]}).plan(workbench(call, scope)).run()
    except (ToolError, OSError) as error:
        return ToolResult(call.id, call.name, scope.mask(str(error)), is_error=True)
    told.append(outcome.remark)
    return ToolResult(call.id, call.name, scope.mask(outcome.text))
