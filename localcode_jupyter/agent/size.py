"""How many tokens a request will take, without the model's tokenizer."""

import json

from localcode_jupyter.conversation import AssistantMessage, Message, Model, Request, Usage, UserMessage
from localcode_jupyter.text import estimate_tokens

_IMAGE_TOKENS = 1000
_FRAME_TOKENS = 8
# A server that silently cuts long prompts reports too few tokens, which must not teach us that all is well.
_LEAST_RATIO = 0.6
_MOST_RATIO = 3.0

_counted_per_estimated: dict[str, float] = {}


def request_size(request: Request, model: Model) -> int:
    return int(_estimate(request) * _counted_per_estimated.get(model.name, 1))


def calibrate(request: Request, model: Model, usage: Usage | None) -> None:
    """Correct later estimates by the model's own count."""
    if usage and usage.input_tokens:
        ratio = usage.input_tokens / _estimate(request)
        _counted_per_estimated[model.name] = min(max(ratio, _LEAST_RATIO), _MOST_RATIO)


def message_size(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        calls = "".join(call.name + call.arguments for call in message.calls)
        return estimate_tokens(message.text + calls) + _FRAME_TOKENS
    text = message.content if isinstance(message, UserMessage) else message.text
    return estimate_tokens(text) + len(message.images) * _IMAGE_TOKENS + _FRAME_TOKENS


def _estimate(request: Request) -> int:
    tools = "".join(tool.name + tool.description + json.dumps(tool.parameters) for tool in request.tools)
    # Most models are not shown the thinking of finished turns. For the others, calibration makes up for it.
    messages = request.messages
    turn_start = max((index for index, each in enumerate(messages) if each.role == "user"), default=0)
    thinking = "".join(each.thinking for each in messages[turn_start:] if each.role == "assistant")
    return estimate_tokens(request.system + tools + thinking) + sum(map(message_size, messages))
