"""Making a history fit for a service, whichever model wrote it."""

import re
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from localcode_jupyter.conversation import (
    FIGURE_SHOWN,
    AssistantMessage,
    Image,
    Message,
    ToolCall,
    UserMessage,
)
from localcode_jupyter.text import digest


def own_state(message: AssistantMessage, origin: str) -> Any:
    """What `origin` left on the message. Any other model would reject it."""
    return message.state.data if message.state and message.state.origin == origin else None


def portable_id(call_id: str) -> str:
    """An id that every service accepts, the same each time."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call_id):
        return call_id
    return f"call_{digest(call_id)[:16]}"


def valid_arguments(call: ToolCall) -> str:
    """Servers parse old calls, so one with broken JSON would fail every later request."""
    try:
        parsed = from_json(call.arguments.encode(), allow_inf_nan=False)
    except ValueError:
        return "{}"
    return call.arguments if isinstance(parsed, dict) else "{}"


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def without_images(message: Message) -> Message:
    if isinstance(message, AssistantMessage) or not message.images:
        return message
    if FIGURE_SHOWN in message.text:  # Told more, a model takes its chart for a failure.
        return replace(message, images=())
    note = "[An image is left out: this model cannot take it.]"
    if isinstance(message, UserMessage):
        return replace(message, context=f"{message.context}\n{note}".lstrip(), images=())
    return replace(message, text=f"{message.text}\n{note}".lstrip(), images=())
