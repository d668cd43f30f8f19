"""Anthropic's Messages format."""

import hashlib
import json
from collections.abc import Iterator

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
)
from localcode_jupyter.events import Notice, ReplyEvent, TextDelta, ThinkingDelta
from localcode_jupyter.providers.history import own_state, portable_id, valid_arguments
from localcode_jupyter.providers.replies import CALLING
from localcode_jupyter.providers.transport import Json, encode

CACHED = {"type": "ephemeral"}

_GROWING_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


def request_body(request: Request, model: str, origin: str) -> tuple[Json, str]:
    """The body, and a digest of the conversation in it.

    A thinking block is valid only after the very conversation that it followed. So each reply
    keeps that digest, and goes back without its thinking once anything before it has changed.
    """
    body: Json = {"model": model, "stream": True, "cache_control": CACHED}
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.system:  # Its own cache mark lets new threads share it.
        body["system"] = [{"type": "text", "text": request.system, "cache_control": CACHED}]
    so_far = hashlib.sha256(encode(body))
    turns: list[Json] = []
    for message in request.messages:
        blocks = _blocks(message, origin, so_far.hexdigest())
        so_far.update(encode(blocks))
        role = "assistant" if message.role == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return body | {"messages": turns}, so_far.hexdigest()


def _blocks(message: Message, origin: str, so_far: str) -> list[Json]:
    match message:
        case UserMessage():
            return _content(message.content, message.images)
        case ToolResult():
            content = _content(message.text, message.images) or _content("(nothing)")
            result = {"tool_use_id": portable_id(message.call_id), "content": content}
            return [{"type": "tool_result", **result, "is_error": message.is_error}]
        case AssistantMessage():
            state = own_state(message, origin)
            if state and state["after"] == so_far and state["calls"] == [call.id for call in message.calls]:
                return list(state["blocks"])
            return _content(message.text) + [_tool_use(call) for call in message.calls]


def _tool_use(call: ToolCall) -> Json:
    arguments = json.loads(valid_arguments(call))
    return {"type": "tool_use", "id": portable_id(call.id), "name": call.name, "input": arguments}


def _content(text: str, images: tuple[Image, ...] = ()) -> list[Json]:
    sources = ({"type": "base64", "media_type": image.media_type, "data": image.base64} for image in images)
    pictures: list[Json] = [{"type": "image", "source": source} for source in sources]
    return pictures + ([{"type": "text", "text": text}] if text.strip() else [])


class MessagesDecoder:
    def __init__(self, origin: str, after: str) -> None:
        self._origin = origin
        self._after = after
        self._blocks: dict[int, Json] = {}
        self._counts: dict[str, int] = {}
        self._stop_reason = ""
        self._ended = False

    def feed(self, event: Json) -> Iterator[ReplyEvent]:
        match event.get("type"):
            case "message_start":
                self._count(event["message"]["usage"])
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
                if event["content_block"]["type"] == "tool_use":
                    yield CALLING
            case "content_block_delta":
                yield from self._grow(self._blocks[event["index"]], event["delta"])
            case "message_delta":
                self._count(event["usage"])
                self._stop_reason = event["delta"].get("stop_reason") or ""
                if self._stop_reason == "refusal":
                    reason = (event["delta"].get("stop_details") or {}).get("explanation") or ""
                    yield Notice(f"The model declined to go on. {reason}".strip())
            case "message_stop":
                self._ended = True

    def finish(self) -> AssistantMessage | None:
        if not self._ended:
            return None
        uses = [] if self._stop_reason == "refusal" else self._of_type("tool_use")
        calls = tuple(ToolCall(use["name"], use.get("partial_json") or "{}", use["id"]) for use in uses)
        cached = self._counts.get("cache_read_input_tokens", 0)
        read = self._counts.get("input_tokens", 0) + self._counts.get("cache_creation_input_tokens", 0)
        return AssistantMessage(
            text="".join(block["text"] for block in self._of_type("text")),
            thinking="".join(block["thinking"] for block in self._of_type("thinking")),
            calls=calls,
            state=self._state(calls),
            usage=Usage(read + cached, cached, self._counts.get("output_tokens", 0)),
            truncated=self._stop_reason in ("max_tokens", "model_context_window_exceeded"),
        )

    def _grow(self, block: Json, delta: Json) -> Iterator[ReplyEvent]:
        if name := _GROWING_FIELDS.get(delta["type"]):
            block[name] = (block.get(name) or "") + delta[name]
        if name == "text":
            yield TextDelta(delta[name])
        elif name == "thinking":
            yield ThinkingDelta(delta[name])

    def _count(self, usage: Json) -> None:
        self._counts |= {name: count for name, count in usage.items() if isinstance(count, int)}

    def _of_type(self, kind: str) -> list[Json]:
        return [block for block in self._blocks.values() if block["type"] == kind]

    def _state(self, calls: tuple[ToolCall, ...]) -> ProviderState | None:
        uses = {call.id: _tool_use(call) for call in calls}
        blocks: list[Json] = []
        for block in self._blocks.values():
            if block["type"] == "text":
                blocks += _content(block["text"])
            elif block.get("id") in uses:
                blocks.append(uses[block["id"]])
            elif _is_signed(block):
                blocks.append(block)
        # A reply that ends in thinking was cut short, and is refused when it is sent back.
        if not any(map(_is_signed, blocks)) or _is_signed(blocks[-1]):
            return None
        return ProviderState(self._origin, {"after": self._after, "calls": list(uses), "blocks": blocks})


def _is_signed(block: Json) -> bool:
    return block["type"] == "redacted_thinking" or bool(block.get("signature"))
