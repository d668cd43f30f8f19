"""Anthropic: its models, and how each is asked to think."""

from typing import ClassVar
from urllib.parse import quote

from localcode_jupyter.conversation import Request
from localcode_jupyter.providers.anthropic_messages import MessagesDecoder, request_body
from localcode_jupyter.providers.faults import Refused
from localcode_jupyter.providers.profile import Profile
from localcode_jupyter.providers.served import ServedModel
from localcode_jupyter.providers.transport import Json

_DEFAULT_MODEL = "claude-sonnet-5-6"
_BUDGETS = {"low": 2048, "medium": 8192, "high": 16_384, "max": 32_768}
_SMALLEST_BUDGET = 1024


class Anthropic(ServedModel):
    name = "anthropic"
    title = "Anthropic"
    path = "v1/messages"
    headers: ClassVar[dict[str, str]] = {"anthropic-version": "2026-10-21"}
    optional = ("adaptive",)
    _conversation_digest = ""

    async def listing(self) -> list[Json]:
        entries = (await self.get("v1/models?limit=1000"))["data"]
        return [entry for entry in entries if entry.get("lifecycle") != "retired"]

    async def describe(self) -> Profile:
        name = self.settings.model or _DEFAULT_MODEL
        try:
            entry = await self.get(f"v1/models/{quote(name, safe='')}")
        except Refused as error:
            if error.fault.status != 404:
                raise
            entries = {entry["id"]: entry for entry in await self.listing()}
            if name not in entries:  # A gateway may offer only the list.
                raise self.unknown_model(list(entries)) from None
            entry = entries[name]
        profile = Profile(name, entry.get("max_input_tokens") or 200_000, entry.get("max_tokens") or 32_000)
        profile.efforts = set(_BUDGETS)
        if abilities := entry.get("capabilities"):
            profile.sees_images = abilities["image_input"]["supported"]
            profile.efforts = _supported(abilities["effort"])
            thinking = _supported(abilities["thinking"]["types"])
            profile.unsupported = {"adaptive", "enabled"} - thinking
            profile.efforts |= {"none"} if "disabled" in thinking else set()
        return profile

    def body(self, request: Request) -> Json:
        body, self._conversation_digest = request_body(request, self.profile.name, self.origin)
        body["max_tokens"] = self.reply_limit(request)
        effort = self.effort(request)
        if effort == "none":
            return body | {"thinking": {"type": "disabled"}}
        if effort:
            body["output_config"] = {"effort": effort}
        if "adaptive" not in self.profile.unsupported:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        elif "enabled" not in self.profile.unsupported and not request.background:
            budget = min(_BUDGETS[self.settings.reasoning_effort], body["max_tokens"] * 3 // 4)
            if budget >= _SMALLEST_BUDGET:
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        return body

    def decoder(self, request: Request) -> MessagesDecoder:
        return MessagesDecoder(self.origin, self._conversation_digest)


def _supported(abilities: Json) -> set[str]:
    return {name for name, ability in abilities.items() if isinstance(ability, dict) and ability["supported"]}
