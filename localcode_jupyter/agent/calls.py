"""Carrying out one tool call: its approval, and the act."""

from collections.abc import Iterable
from functools import partial

from localcode_jupyter.agent.allocator import result_room
from localcode_jupyter.agent.observation import fingerprint
from localcode_jupyter.agent.permissions import Refused
from localcode_jupyter.agent.results import result_of
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.agent.toolbox import read_call
from localcode_jupyter.conversation import ToolCall, ToolResult
from localcode_jupyter.errors import ToolError
from localcode_jupyter.events import Output, ToolFinished, ToolOutput, ToolStarted
from localcode_jupyter.masking import hide_within, known_secrets
from localcode_jupyter.project import trust
from localcode_jupyter.project.threads.records import Turn
from localcode_jupyter.text import clip, digest
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Workbench

NOT_RUN = "Not run."
_LONGEST_REMARK = 300


def carry_out(call: ToolCall, scope: Scope, *, replaying: bool = False) -> ToolResult:
    """The caller saves the result."""
    try:
        outcome = _attempt(call, scope, replaying)
    except Refused as refusal:
        result, remark = (
            ToolResult(call.id, call.name, scope.mask(str(refusal)), is_error=True),
            "Not allowed.",
        )
    except (ToolError, OSError) as error:
        result = result_of(Outcome(str(error), is_error=True), call, scope)
        remark = result.text.partition("\n")[0]  # Further lines may quote a file or memory.
    else:
        scope.changes.extend(outcome.changes)
        result, remark = result_of(outcome, call, scope), scope.mask(outcome.remark)
    scope.user.show(ToolFinished(result, clip(remark, _LONGEST_REMARK)))
    return result


def results_for_open_calls(turn: Turn) -> list[ToolResult]:
    """Every call needs a result, also after Stop or a crash."""
    unknown = (
        "Outcome unknown: the call was cut off while it ran. Check what it did; do not repeat it unasked."
    )
    return [
        ToolResult(call.id, call.name, unknown if index < turn.calls_started else NOT_RUN, is_error=True)
        for index, call in list(enumerate(turn.calls))[len(turn.steps) :]
    ]


def workbench(call: ToolCall, scope: Scope, *, replaying: bool = False) -> Workbench:
    return Workbench(
        project=scope.project,
        settings=scope.settings,
        namespace=scope.namespace,
        notebook=scope.notebook,
        user=scope.user,
        skills=scope.knowledge.skills,
        result_room=result_room(scope.turn.circumstances.input_room),
        stop=scope.stop,
        emit=partial(_show_output, call, scope, known_secrets(scope.namespace.secrets())),
        require=scope.permissions.require,
        replaying=replaying,
    )


def _variable_digests(names: Iterable[str], scope: Scope) -> dict[str, str]:
    return {name: fingerprint(text) for name, text in scope.namespace.summaries(sorted(names)).items()}


def _attempt(call: ToolCall, scope: Scope, replaying: bool) -> Outcome:
    if scope.stop.is_set():
        raise KeyboardInterrupt
    action = _plan(call, scope, replaying)
    intent = action.intent
    scope.user.show(ToolStarted(call.id, call.name, intent.title, intent.detail, intent.language))
    if intent.access is not Access.PYTHON:
        scope.permissions.require(intent)
        return _run(action, scope)
    _approve_code(intent, scope, replaying)
    names = scope.namespace.names_in(intent.detail)
    circumstances = scope.turn.circumstances
    circumstances.before |= _variable_digests(names.inputs - circumstances.after.keys(), scope)
    outcome = _run(action, scope)
    circumstances.after |= _variable_digests(names.inputs | names.assigned, scope)
    return outcome


def _plan(call: ToolCall, scope: Scope, replaying: bool) -> Action:
    try:
        return read_call(call, scope.tools).plan(workbench(call, scope, replaying=replaying))
    except ToolError, OSError:
        scope.user.show(ToolStarted(call.id, call.name, call.name))
        raise


def _approve_code(intent: Intent, scope: Scope, replaying: bool) -> None:
    approval = digest(scope.turn.request, intent.detail)
    approved = replaying and trust.is_recorded(scope.project, "code", approval)
    scope.permissions.require(intent, approved_before=approved)
    if not approved and scope.permissions.needs_approval(intent.access):
        trust.record(scope.project, "code", approval)


def _run(action: Action, scope: Scope) -> Outcome:
    scope.turn.calls_started = len(scope.turn.steps) + 1
    scope.store.save_turn(scope.thread, scope.turn)
    return action.run()


def _show_output(call: ToolCall, scope: Scope, secrets: list[str], output: Output) -> None:
    scope.user.show(ToolOutput(call.id, hide_within(output, secrets)))
