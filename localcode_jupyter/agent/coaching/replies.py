"""Asking a small model until its reply can be accepted."""

from dataclasses import replace

from localcode_jupyter.agent.coaching import answer_checks, code_checks
from localcode_jupyter.agent.coaching.dictation import dictated_reply
from localcode_jupyter.agent.coaching.doubts import doubts_about
from localcode_jupyter.agent.coaching.mending import code_of, mended, tool_call
from localcode_jupyter.agent.coaching.openings import CODE, opening_for, opening_from
from localcode_jupyter.agent.coaching.wording import wants_a_text_cell
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage, Request, UserMessage
from localcode_jupyter.events import Retracted

_MOST_TRIES = 3
_LONGEST_REPLY = 600
"""In tokens. A small model that writes more has nearly always fallen into a loop."""


def checked_reply(request: Request, scope: Scope) -> AssistantMessage:
    if dictated := dictated_reply(scope):
        return dictated
    if [result.is_error for _, result in scope.turn.steps[-_MOST_TRIES:]] == [True] * _MOST_TRIES:
        return answer_checks.honest_answer(scope)
    request = replace(request, max_tokens=_LONGEST_REPLY, opening=opening_for(scope))
    objections: list[str] = []
    while len(objections) == len(set(objections)) < _MOST_TRIES:
        reply = scope.connection.reply(_amended(request, objections), scope.user)
        if not (objection := _fault_in(reply, scope)):
            return _accepted(reply, _amended(request, objections), scope)
        objections.append(objection)
        scope.user.show(Retracted())
    return answer_checks.honest_answer(scope)


def _accepted(reply: AssistantMessage, request: Request, scope: Scope) -> AssistantMessage:
    if not reply.calls and wants_a_text_cell(scope.turn.request) and not scope.turn.steps:
        return replace(
            reply,
            text="",
            calls=(tool_call("notebook", action="insert", kind="markdown", source=reply.text),),
        )
    if not reply.calls:
        answer = answer_checks.with_its_result(reply.text, scope)
        return replace(reply, text=answer_checks.with_what_was_not_done(answer, scope))
    return mended(_least_doubtful(reply, replace(request, opening=request.opening or CODE), scope), scope)


def _least_doubtful(first: AssistantMessage, request: Request, scope: Scope) -> AssistantMessage:
    """It tries again while there is something new to tell it. A later try must be better to count."""
    tries = [(doubts_about(code_of(first), scope), first)]
    told: list[str] = []
    while len(tries) < _MOST_TRIES and (news := [doubt for doubt in tries[-1][0] if doubt not in told]):
        told += news
        scope.user.show(Retracted())
        tips = list(map(scope.mask, told))
        begun = replace(request, opening=opening_from(tips, scope) or request.opening)
        reply = scope.connection.reply(_amended(begun, tips), scope.user)
        if (code := code_of(reply)) and not code_checks.fault_in(code, scope):
            tries.append((doubts_about(code, scope), reply))
    return min(tries, key=lambda each: len(each[0]))[1]


def _fault_in(reply: AssistantMessage, scope: Scope) -> str:
    if reply.calls:
        return code_checks.fault_in(code_of(reply), scope)
    if reply.truncated and "```" in reply.text:
        return "Write only a few lines."
    return answer_checks.fault_in(reply.text, scope)


def _amended(request: Request, objections: list[str]) -> Request:
    """The model is not shown its rejected reply, which it would only copy."""
    if not objections:
        return request
    *earlier, last = request.messages
    if isinstance(last, UserMessage):
        last = replace(last, tips="\n".join([last.tips, *objections]).strip())
    else:
        last = replace(last, text="\n".join([last.text, "", *objections]))
    opening = request.opening or CODE * (answer_checks.ACT in objections)
    return replace(request, messages=[*earlier, last], opening=opening, resume=False)
