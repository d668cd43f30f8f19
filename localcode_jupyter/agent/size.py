"""How many tokens a request will take, without the model's tokenizer."""

from itertools import takewhile

from localcode_jupyter.conversation import Model, Request, Usage
from localcode_jupyter.text import estimate_tokens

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


def _estimate(request: Request) -> int:
    # Most models are not shown the thinking of finished turns. For the others, calibration makes up for it.
    this_turn = takewhile(lambda message: message.role != "user", reversed(request.messages))
    thinking = "".join(message.thinking for message in this_turn if message.role == "assistant")
    parts = sum(tool.tokens for tool in request.tools) + sum(message.tokens for message in request.messages)
    return estimate_tokens(request.system + thinking) + parts
