"""Any server that speaks Chat Completions: vLLM, llama-server, Ollama, LM Studio and their like."""

from contextlib import suppress
from urllib.parse import quote

from localcode_jupyter.conversation import Request
from localcode_jupyter.errors import ModelError
from localcode_jupyter.providers.chat_completions import ChatDecoder, request_body
from localcode_jupyter.providers.faults import Refused
from localcode_jupyter.providers.profile import Profile
from localcode_jupyter.providers.served import ServedModel
from localcode_jupyter.providers.transport import Json


class OpenAICompatible(ServedModel):
    name = "openai-compatible"
    path = "chat/completions"
    needs_key = False
    optional = ("stream_options", "max_completion_tokens")

    async def listing(self) -> list[Json]:
        listed = await self.get("models")
        return list(listed if isinstance(listed, list) else listed["data"] or [])

    async def describe(self) -> Profile:
        entry = await self._chosen_entry()
        windows = (entry.get(key) for key in ("max_model_len", "context_length", "context_window"))
        profile = Profile(entry["id"], next(filter(None, windows), None))
        for ask in (self._ask_llama_server, self._ask_ollama, self._ask_lm_studio):
            if not profile.context_window:
                # Each kind of server has a route of its own, and others answer it with anything.
                with suppress(ModelError), self.service.readable():
                    await ask(profile)
        return profile

    def body(self, request: Request) -> Json:
        body = request_body(request, self.profile.name, self.origin)
        if "stream_options" not in self.profile.unsupported:
            body["stream_options"] = {"include_usage": True}
        if effort := self.effort(request):
            body["reasoning_effort"] = effort
        if request.max_tokens:
            # The error that refuses the usual name asks for the other one.
            renamed = "max_completion_tokens" in self.profile.unsupported
            body["max_completion_tokens" if renamed else "max_tokens"] = self.reply_limit(request)
        return body

    def decoder(self, request: Request) -> ChatDecoder:
        return ChatDecoder(request, self.origin)

    async def _chosen_entry(self) -> Json:
        chosen = self.settings.model
        try:
            entries = await self.listing()
        except Refused as error:
            if not chosen or error.fault.status not in (403, 404, 405):
                raise
            entries = []
        if chosen:  # Servers answer to more names than they list.
            return next((entry for entry in entries if entry["id"] == chosen), {"id": chosen})
        entries = [entry for entry in entries if "embed" not in entry["id"]]
        if len(entries) != 1:
            raise self.unknown_model([entry["id"] for entry in entries])
        return entries[0]

    async def _ask_llama_server(self, profile: Profile) -> None:
        props = await self.service.request(f"../props?model={quote(profile.name)}")
        profile.context_window = props["default_generation_settings"]["n_ctx"]
        profile.sees_images = props.get("modalities", {}).get("vision", False)
        template = props.get("chat_template_caps", {})
        profile.calls_tools = template.get(
            "supports_tool_calls", "tool" in props.get("chat_template", "tool")
        )
        if levels := template.get("reasoning_effort_levels"):
            profile.efforts = {"none", *levels}

    async def _ask_ollama(self, profile: Profile) -> None:
        model = {"model": profile.name}
        abilities = (await self.service.request("../api/show", model))["capabilities"]
        profile.calls_tools, profile.sees_images = "tools" in abilities, "vision" in abilities
        if "thinking" not in abilities:
            profile.efforts.clear()
        # Ollama cuts a long prompt silently, and tells the window in use only once the model is loaded.
        await self.service.request("../api/generate", model | {"stream": False}, timeout=600)
        for loaded in (await self.service.request("../api/ps"))["models"]:
            if loaded["name"] in (profile.name, f"{profile.name}:latest"):
                profile.context_window = loaded["context_length"]

    async def _ask_lm_studio(self, profile: Profile) -> None:
        entries = (await self.service.request("../api/v0/models"))["data"]
        entry = {entry["id"]: entry for entry in entries}[profile.name]
        profile.sees_images = entry["type"] == "vlm"
        profile.context_window = entry["loaded_context_length"]
