"""OpenAI, over its Responses API. Nothing is stored there."""

from dataclasses import replace

from localcode_jupyter.conversation import Request
from localcode_jupyter.providers.profile import Profile
from localcode_jupyter.providers.responses import ResponsesDecoder, request_body
from localcode_jupyter.providers.served import ServedModel
from localcode_jupyter.providers.transport import Json

_DEFAULT_MODEL = "gpt-6.2-sol"
# The API tells no limits. These are the window and the longest reply, by the start of a model's name.
_LIMITS = {"gpt-6": (1_050_000, 128_000), "gpt-5": (400_000, 128_000), "": (128_000, 16_384)}
_ALWAYS_THINK = ("-astra", "-sol")
_NOT_FOR_CHAT = (
    "audio",
    "dall-e",
    "embedding",
    "image",
    "moderation",
    "realtime",
    "transcribe",
    "tts",
    "whisper",
)


class OpenAI(ServedModel):
    name = "openai"
    title = "OpenAI"
    path = "responses"
    optional = ("reasoning.summary",)

    async def listing(self) -> list[Json]:
        entries = (await self.get("models"))["data"]
        entries.sort(key=lambda entry: -entry.get("created", 0))
        return [entry for entry in entries if not any(word in entry["id"] for word in _NOT_FOR_CHAT)]

    async def describe(self) -> Profile:
        name = self.settings.model or _DEFAULT_MODEL
        profile = Profile(name, *next(limits for start, limits in _LIMITS.items() if name.startswith(start)))
        if name.endswith(_ALWAYS_THINK):
            profile.efforts -= {"none", "minimal"}
        return profile

    def body(self, request: Request) -> Json:
        limited = replace(request, max_tokens=self.reply_limit(request))
        body = request_body(limited, self.profile.name, self.origin)
        if effort := self.effort(request):
            body["reasoning"] = {"effort": effort}
            body["include"] = ["reasoning.encrypted_content"]
            if not request.background and "reasoning.summary" not in self.profile.unsupported:
                body["reasoning"]["summary"] = "auto"
        if request.thread_id:
            body["prompt_cache_key"] = request.thread_id
        return body

    def decoder(self, request: Request) -> ResponsesDecoder:
        return ResponsesDecoder(self.origin)
