"""`/context`: what the model is sent."""

from dataclasses import replace

from localcode_jupyter.agent.commands.invocation import Invocation
from localcode_jupyter.agent.prompt import build_request
from localcode_jupyter.conversation import Message, Request, Usage
from localcode_jupyter.markup import code_block, escape
from localcode_jupyter.masking import mask

_LEFT_OUT = "[sent to the model, but left out of the notebook]"


def context(call: Invocation) -> str:
    scope = call.session.scope()
    model, request = scope.connection.model, build_request(scope)
    size = (
        f"About {scope.connection.size(request):,} of {model.input_room:,} tokens for {escape(model.name)}."
    )
    if call.in_cell:
        request = _fit_to_save(request, scope.knowledge.memory.text if scope.knowledge.memory else "")
    request = scope.connection.as_sent(request)
    tools = "\n".join(f"{tool.name}: {tool.description}" for tool in request.tools)
    parts = [f"[system]\n{request.system}", tools and f"[tools]\n{tools}", *map(_as_text, request.messages)]
    return f"{size} {_spent(scope.thread.usage)}\n\n" + code_block("\n\n".join(filter(None, parts)), "text")


def _spent(usage: Usage) -> str:
    cost = f", for {usage.cost_usd:.4f} US dollars" if usage.cost_usd else ""
    return (
        f"In this thread it was sent {usage.input_tokens:,} ({usage.cached_tokens:,} of them cached) "
        f"and wrote {usage.output_tokens:,}{cost}."
    )


def _fit_to_save(request: Request, memory: str) -> Request:
    """A notebook gets shared, so memory and the contents of files stay out of it."""
    starts = tuple(line[:12] for line in mask(memory).splitlines() if line.strip())
    system = (_LEFT_OUT if line.startswith(starts) else line for line in request.system.splitlines())
    return replace(request, system="\n".join(system), messages=[_redacted(each) for each in request.messages])


def _redacted(message: Message) -> Message:
    if message.role == "tool" and message.name in ("read", "memory"):
        return replace(message, text=_LEFT_OUT)
    if message.role == "user" and message.tips:
        return replace(message, tips=_LEFT_OUT)
    if message.role == "assistant":
        private = ("memory", "write", "edit")
        calls = (replace(call, arguments="{}") if call.name in private else call for call in message.calls)
        return replace(message, calls=tuple(calls))
    return message


def _as_text(message: Message) -> str:
    lines = [f"[{message.role}]", message.content if message.role == "user" else message.text]
    if message.role == "assistant":
        lines += [f"{call.name} {call.arguments}" for call in message.calls]
    return "\n".join(filter(None, lines))
