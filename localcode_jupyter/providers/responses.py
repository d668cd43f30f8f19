"""The OpenAI Responses format, which OpenAI and the on-device host both speak."""

from collections.abc import Iterator
from dataclasses import asdict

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
from localcode_jupyter.events import ReplyEvent, TextDelta, ThinkingDelta
from localcode_jupyter.providers.history import data_url, own_state, portable_id, valid_arguments
from localcode_jupyter.providers.replies import CALLING, FILTERED
from localcode_jupyter.providers.transport import Json


def request_body(request: Request, model: str, origin: str) -> Json:
    """Replies that came from `origin` go back as the very items that it sent."""
    body: Json = {"model": model, "stream": True, "store": False, "instructions": request.system}
    if request.tools:
        body["tools"] = [{"type": "function", **asdict(tool), "strict": False} for tool in request.tools]
    body["input"] = [*_items(message, origin) for message in request.messages]
    if request.max_tokens:
        body["max_output_tokens"] = request.max_tokens
    return body


def _items(message: Message, origin: str) -> list[Json]:
    match message:
        case UserMessage():
            return [{"role": "user", "content": _content(message.content, message.images)}]
        case ToolResult():
            output = _content(message.text, message.images)
            return [
                {"type": "function_call_output", "call_id": portable_id(message.call_id), "output": output}
            ]
        case AssistantMessage():
            return _own_items(message, origin) or _plain_items(message)


def _own_items(message: AssistantMessage, origin: str) -> list[Json]:
    items = own_state(message, origin) or []
    # The agent may have dropped a call since, and a call that has no result is refused.
    sent_calls = [item["call_id"] for item in items if item["type"] == "function_call"]
    return items if sent_calls == [portable_id(call.id) for call in message.calls] else []


def _plain_items(message: AssistantMessage) -> list[Json]:
    text = [{"role": "assistant", "content": message.text}] if message.text else []
    return text + [
        {
            "type": "function_call",
            "call_id": portable_id(call.id),
            "name": call.name,
            "arguments": valid_arguments(call),
        }
        for call in message.calls
    ]


def _content(text: str, images: tuple[Image, ...]) -> str | list[Json]:
    if not images:
        return text
    pictures = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in images]
    return [{"type": "input_text", "text": text}, *pictures]


class ResponsesDecoder:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._thinking: list[str] = []
        self._items: list[Json] = []
        self._response: Json | None = None

    def feed(self, event: Json) -> Iterator[ReplyEvent]:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                yield TextDelta(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                yield self._think(event["delta"])
            case "response.reasoning_summary_part.added" if self._thinking:
                yield self._think("\n\n")
            case "response.output_item.added" if event["item"]["type"] == "function_call":
                yield CALLING
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self._response = event["response"]
                if self._cut_by() == "content_filter":
                    yield FILTERED

    def finish(self) -> AssistantMessage | None:
        if self._response is None:
            return None
        items = self._items or self._response.get("output") or []
        texts = (_text_of(item) for item in items if item["type"] == "message")
        calls = (item for item in items if item["type"] == "function_call")
        # Reasoning that led to nothing is refused when it is sent back.
        answered = any(item["type"] in ("message", "function_call") for item in items)
        return AssistantMessage(
            text="\n\n".join(filter(None, texts)),
            thinking="".join(self._thinking),
            calls=tuple(ToolCall(item["name"], item["arguments"], item["call_id"]) for item in calls),
            state=ProviderState(self._origin, items) if answered else None,
            usage=_usage(self._response.get("usage")),
            truncated=self._cut_by() == "max_output_tokens",
        )

    def _think(self, text: str) -> ThinkingDelta:
        self._thinking.append(text)
        return ThinkingDelta(text)

    def _cut_by(self) -> str | None:
        return ((self._response or {}).get("incomplete_details") or {}).get("reason")


def _text_of(message: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message["content"])


def _usage(usage: Json | None) -> Usage | None:
    if not usage:
        return None
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(usage["input_tokens"], cached, usage["output_tokens"])
