"""The Chat Completions format, as OpenRouter and most self-hosted servers speak it."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from localcode_jupyter.conversation import (
    AssistantMessage,
    Image,
    Message,
    ProviderState,
    Request,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    new_call_id,
)
from localcode_jupyter.events import ReplyEvent, TextDelta, ThinkingDelta
from localcode_jupyter.providers.history import data_url, own_state, portable_id, valid_arguments
from localcode_jupyter.providers.inline import InlineThinking, split_calls, split_unopened_thinking
from localcode_jupyter.providers.replies import CALLING, FILTERED
from localcode_jupyter.providers.transport import DONE, Json


def request_body(request: Request, model: str, origin: str) -> Json:
    body: Json = {"model": model, "stream": True}
    if request.tools:
        body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
    system = [{"role": "system", "content": request.system}] if request.system else []
    return body | {"messages": system + list(_messages(request.messages, origin))}


def _messages(messages: Sequence[Message], origin: str) -> Iterator[Json]:
    for is_reply, run in itertools.groupby(messages, lambda message: message.role == "assistant"):
        if is_reply:
            yield from (_reply(message, origin) for message in run if isinstance(message, AssistantMessage))
        else:
            yield from _between_replies(list(run))


def _between_replies(messages: list[Message]) -> Iterator[Json]:
    """The results, then one user message: a result takes no image, and some templates refuse two."""
    texts: list[str] = []
    images: list[Image] = []
    for message in messages:
        if isinstance(message, ToolResult):
            yield {"role": "tool", "tool_call_id": portable_id(message.call_id), "content": message.text}
            texts += [f"The images from {message.name}:"] if message.images else []
            images += message.images
        elif isinstance(message, UserMessage):
            texts.append(message.content)
            images += message.images
    text = "\n\n".join(texts)
    pictures = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in images]
    if texts:
        yield {"role": "user", "content": [{"type": "text", "text": text}, *pictures] if pictures else text}


def _reply(message: AssistantMessage, origin: str) -> Json:
    state = own_state(message, origin) or {}
    reply: Json = {"role": "assistant", "content": message.text}
    if state.get("details"):
        reply["reasoning_details"] = state["details"]
    elif state.get("field") and message.thinking:
        reply[state["field"]] = message.thinking
    if message.calls:
        reply["tool_calls"] = [
            {
                "id": portable_id(call.id),
                "type": "function",
                "function": {"name": call.name, "arguments": valid_arguments(call)},
                **state.get("signed_calls", {}).get(call.id, {}),
            }
            for call in message.calls
        ]
    return reply


@dataclass
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    signature: Json = field(default_factory=dict)

    def is_followed_by(self, piece: Json) -> bool:
        """Some servers give all calls one index or id, and some repeat the name in each piece of a call."""
        written = "".join(self.arguments)
        is_whole = written == "{}" or bool(ToolCall(self.name, written).parsed_arguments)
        has_new_id = bool(self.id and piece.get("id")) and piece["id"] != self.id
        return has_new_id or (is_whole and bool(piece["function"].get("arguments")))


class ChatDecoder:
    def __init__(self, request: Request, origin: str) -> None:
        self._request = request
        self._origin = origin
        self._inline = InlineThinking()
        self._shown: list[TextDelta | ThinkingDelta] = []
        self._reasoning_field = ""
        self._details: list[Json] = []
        self._calls: list[_PartialCall] = []
        self._call_at: dict[int | None, _PartialCall] = {}
        self._finish_reason = ""
        self._usage: Usage | None = None

    def feed(self, event: Json) -> Iterator[ReplyEvent]:
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            read, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
            self._usage = Usage(read, cached, written, usage.get("cost"))
        for choice in event.get("choices") or []:
            calls = len(self._calls)
            yield from self._show(self._take(choice.get("delta") or {}))
            if len(self._calls) > calls:
                yield CALLING
            if reason := choice.get("finish_reason"):
                yield from self._end(reason)
        if event.get("type") == DONE and not self._finish_reason:
            yield from self._end("stop")

    def finish(self) -> AssistantMessage | None:
        if self._finish_reason in ("", "error"):
            return None
        text = "".join(delta.text for delta in self._shown if isinstance(delta, TextDelta))
        thinking = "".join(delta.text for delta in self._shown if isinstance(delta, ThinkingDelta))
        if not thinking:
            thinking, text = split_unopened_thinking(text)
        calls = self._whole_calls()
        if not calls:
            text, calls = split_calls(text, self._request.tools)
        truncated = self._finish_reason == "length"
        return AssistantMessage(text, thinking, calls, self._state(), self._usage, truncated)

    def _show(self, deltas: Iterator[TextDelta | ThinkingDelta]) -> Iterator[ReplyEvent]:
        for delta in deltas:
            self._shown.append(delta)
            yield delta

    def _end(self, reason: str) -> Iterator[ReplyEvent]:
        self._finish_reason = reason
        yield from self._show(self._inline.flush())
        if reason == "content_filter":
            yield FILTERED

    def _take(self, delta: Json) -> Iterator[TextDelta | ThinkingDelta]:
        # Some servers send the same text under both names.
        if name := next((name for name in ("reasoning_content", "reasoning") if delta.get(name)), None):
            self._reasoning_field = name
            yield ThinkingDelta(delta[name])
        for detail in delta.get("reasoning_details") or []:
            self._add_detail(detail)
        yield from self._inline.feed(delta.get("content") or delta.get("refusal") or "")
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)

    def _add_detail(self, detail: Json) -> None:
        last = self._details[-1] if self._details else {}
        growing = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        same_block = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if growing and same_block and not last.get("signature"):
            whole = (last.get(growing) or "") + (detail.get(growing) or "")
            last.update({key: value for key, value in detail.items() if value}, **{growing: whole})
        else:
            self._details.append(dict(detail))

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._call_at.get(piece.get("index"))
        if call is None or (function.get("name") and call.is_followed_by(piece)):
            call = self._call_at[piece.get("index")] = _PartialCall()
            self._calls.append(call)
        call.id = call.id or piece.get("id") or ""
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if piece.get("extra_content"):  # Gemini signs its reasoning here.
            call.signature = {"extra_content": piece["extra_content"]}

    def _whole_calls(self) -> tuple[ToolCall, ...]:
        taken = {"", *(message.call_id for message in self._request.messages if message.role == "tool")}
        for call in self._calls:
            call.id = new_call_id() if call.id in taken else call.id
            taken.add(call.id)
        return tuple(ToolCall(call.name, "".join(call.arguments) or "{}", call.id) for call in self._calls)

    def _state(self) -> ProviderState | None:
        signed = {call.id: call.signature for call in self._calls if call.signature}
        data = {"field": self._reasoning_field, "details": self._details, "signed_calls": signed}
        return ProviderState(self._origin, data) if any(data.values()) else None
