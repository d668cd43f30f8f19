"""Strict stand-ins for the model services: they refuse what the real ones are documented to refuse."""

from tests.support.services.anthropic import AnthropicStandIn
from tests.support.services.base import KEY, Fail, Say
from tests.support.services.chat import CloudComputeStandIn, OpenRouterStandIn, VllmStandIn
from tests.support.services.openai import OpenAIStandIn

STAND_INS = {
    kind.provider: kind
    for kind in (OpenAIStandIn, AnthropicStandIn, OpenRouterStandIn, CloudComputeStandIn, VllmStandIn)
}

__all__ = ["KEY", "STAND_INS", "Fail", "Say"]
