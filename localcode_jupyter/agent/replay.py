"""Checked replay: run a cell's recorded steps with no model, and trust its answer only if nothing moved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from localcode_jupyter.agent.calls import carry_out
from localcode_jupyter.agent.observation import words_in
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage, ToolCall, ToolResult
from localcode_jupyter.events import Notice, Replied
from localcode_jupyter.project.threads.records import Circumstances, Turn
from localcode_jupyter.text import clip, digest

REPLAYED = "Replayed without the model: nothing has changed."
TAKEN_OVER = "A result differs from the last run, so the model takes over."
_LONGEST_STEPS_NOTE = 3000
_ABOUT_THE_NOTEBOOK = {"cell", "cells", "notebook"}


def backdrop(scope: Scope) -> str:
    """What an answer with no steps may rest on, other than the kernel."""
    return digest(scope.knowledge.standing_text, *(turn.request + turn.answer for turn in scope.history))


def can_replay(recorded: Turn, request: str, now: Circumstances) -> bool:
    then = recorded.circumstances
    if recorded.status != "done" or recorded.request != request or then.skills != now.skills:
        return False
    if then.only_planned and not now.only_planned:
        return False
    if any(
        call.name == "notebook" and call.parsed_arguments.get("action") != "read" for call in recorded.calls
    ):
        return False  # Its edits would be made twice.
    if not recorded.steps:
        return then.backdrop == now.backdrop and _saw_the_same(recorded, now.observed)
    return not _ended_on_a_refusal(recorded)


def replay(recorded: Turn, scope: Scope) -> bool:
    """Say whether the turn is finished. If not, the model goes on from the last result."""
    steps = [(call, result) for call, result in recorded.steps if result.ran]
    for index, (call, expected) in enumerate(steps):
        _say(AssistantMessage(calls=(call,)), scope)
        # Saving it again would bring back what the user has since had it forget.
        result = expected if call.name == "memory" else carry_out(call, scope, replaying=True)
        remaining = [call for call, _ in steps[index + 1 :]]
        same = result.digest == expected.digest and (remaining or _same_variables(recorded, scope.turn))
        if not same:
            scope.store.save_turn(scope.thread, scope.turn, _handed_over(result, remaining))
            scope.user.show(Notice(TAKEN_OVER))
            return False
        scope.store.save_turn(scope.thread, scope.turn, result)
    scope.turn.circumstances.before = recorded.circumstances.before
    _say(AssistantMessage(recorded.answer), scope)
    scope.user.show(Notice(REPLAYED))
    return True


def _say(message: AssistantMessage, scope: Scope) -> None:
    scope.store.save_turn(scope.thread, scope.turn, message)
    scope.user.show(Replied(message))


def _ended_on_a_refusal(turn: Turn) -> bool:
    """It did no more than read after one. Its answer says only that, so the cell gets a second chance."""
    ran = {(call.name, call.arguments) for call, result in turn.steps if result.ran}
    for call, result in reversed(turn.steps):
        if (call.name, call.arguments) not in ran:
            return True
        if result.ran and call.name not in ("read", "notebook"):
            break
    return False


def _same_variables(recorded: Turn, turn: Turn) -> bool:
    """A variable may start as the recording found it, or as it left it: a cell can be run twice running."""
    then, now = recorded.circumstances, turn.circumstances
    return now.after == then.after and all(
        seen in (then.before.get(name), then.after.get(name)) for name, seen in now.before.items()
    )


def _saw_the_same(recorded: Turn, now: Mapping[str, str]) -> bool:
    """Scratch variables and cells come and go. They count only where the exchange speaks of them."""
    then = recorded.circumstances.observed
    words = words_in(f"{recorded.request} {recorded.answer}")
    for key in {key for key, _ in then.items() ^ now.items()}:
        section, _, name = key.partition(":")
        if section == "notebook":
            matters = not _ABOUT_THE_NOTEBOOK.isdisjoint(word.lower() for word in words)
        else:
            matters = (
                key in now or name in words or (section == "error" and any("rror" in word for word in words))
            )
        if matters and section != "folder":
            return False
    return True


def _handed_over(result: ToolResult, remaining: Sequence[ToolCall]) -> ToolResult:
    if not remaining:
        return result
    steps = "\n".join(f"{call.name} {call.arguments}" for call in remaining)
    note = f"[On an earlier run you went on with these steps. Reuse those that still fit.]\n{steps}"
    return replace(result, text=f"{result.text}\n\n{clip(note, _LONGEST_STEPS_NOTE)}")
