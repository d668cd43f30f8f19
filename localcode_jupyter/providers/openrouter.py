"""OpenRouter, and Cloud Compute, which relays in its format."""

from contextlib import suppress
from typing import ClassVar

from localcode_jupyter.conversation import Request
from localcode_jupyter.providers.chat_completions import ChatDecoder, request_body
from localcode_jupyter.providers.faults import Refused
from localcode_jupyter.providers.profile import ALL_EFFORTS, Profile
from localcode_jupyter.providers.served import Account, ServedModel
from localcode_jupyter.providers.transport import Json


class OpenRouter(ServedModel):
    name = "openrouter"
    title = "OpenRouter"
    path = "chat/completions"
    headers: ClassVar[dict[str, str]] = {"X-OpenRouter-Title": "Local Code for Jupyter"}
    models_path = "models"
    default_model = "~anthropic/claude-sonnet-latest"

    async def listing(self) -> list[Json]:
        return list((await self.get(self.models_path))["data"])

    async def account(self) -> Account:
        key = (await self.service.request("key"))["data"]
        name = f"{self.title} ({_dollars(key['usage'])} used by this key)"
        with suppress(Refused):  # Only a management key may see the account's credit.
            credit = (await self.service.request("credits"))["data"]
            return Account(name, _dollars(credit["total_credits"] - credit["total_usage"]))
        left = key.get("limit_remaining")
        return Account(name, "" if left is None else f"{_dollars(left)} left of this key's limit")

    async def describe(self) -> Profile:
        entries = {entry["id"]: entry for entry in await self.listing()}
        name = self.settings.model or self.default_model or next(iter(entries), "")
        # A suffix such as :nitro picks a route to a listed model. Aliases and presets may be unlisted.
        entry = entries.get(name) or entries.get(name.partition(":")[0])
        if entry is None and not name.startswith(("~", "@")):
            raise self.unknown_model(list(entries))
        return _profile(name, entry or {})

    def body(self, request: Request) -> Json:
        body = request_body(request, self.profile.name, self.origin)
        body["max_tokens"] = self.reply_limit(request)
        if effort := self.effort(request):
            body["reasoning"] = {"effort": effort}
        if "anthropic/" in self.profile.name:
            body["cache_control"] = {"type": "ephemeral"}
        if request.thread_id:
            body["session_id"] = request.thread_id
        return body

    def decoder(self, request: Request) -> ChatDecoder:
        return ChatDecoder(request, self.origin)


class CloudCompute(OpenRouter):
    name = "cloud-compute"
    title = "Cloud Compute"
    models_path = "../models"
    default_model = ""

    async def account(self) -> Account:
        account = await self.service.request("../account")
        return Account(self.title, _dollars(int(account["availableMicroUsd"]) / 1e6))


def _profile(name: str, entry: Json) -> Profile:
    route = entry.get("top_provider") or {}
    profile = Profile(name, route.get("context_length") or entry.get("context_length"))
    # Credit for the whole limit is reserved, so a larger one would shut out small balances.
    profile.max_output = min(route.get("max_completion_tokens") or profile.max_output, profile.max_output)
    profile.sees_images = "image" in (entry.get("architecture") or {}).get("input_modalities", ["image"])
    if parameters := entry.get("supported_parameters"):
        profile.calls_tools = "tools" in parameters
        profile.efforts = set(ALL_EFFORTS if "reasoning" in parameters else ())
    if reasoning := entry.get("reasoning"):
        levels = reasoning.get("supported_efforts", ())
        profile.efforts = set(ALL_EFFORTS if levels is None else levels) - {"none"}
        profile.efforts |= set() if reasoning.get("mandatory") else {"none"}
    return profile


def _dollars(amount: float) -> str:
    return f"{'-' if amount < 0 else ''}${abs(amount):,.2f}"
