"""What the providers that call a model service share."""

import difflib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import httpx

from localcode_jupyter.conversation import AssistantMessage, Message, Model, Request
from localcode_jupyter.errors import ModelError, SettingError
from localcode_jupyter.events import Notice, Progress, ReplyEvent
from localcode_jupyter.keys import KEY_VARIABLES, address_of, key_for
from localcode_jupyter.providers import background
from localcode_jupyter.providers.faults import Fault
from localcode_jupyter.providers.history import without_images
from localcode_jupyter.providers.replies import Decoder, request_with_retries, stream_reply
from localcode_jupyter.providers.transport import Json, Service, is_loopback
from localcode_jupyter.settings import Settings

ALL_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

# What to send for each level, best first. Where a model takes none of them, no level is sent.
_NEAREST_EFFORTS = {
    "none": ("none", "minimal", "low"),
    "low": ("low", "minimal"),
    "medium": ("medium", "high"),
    "high": ("high", "xhigh"),
    "max": ("max", "high", "xhigh"),
}
_ASSUMED_WINDOW = 32_768


@dataclass
class Profile:
    """What a service says about a model, corrected by what it then refuses."""

    name: str
    context_window: int | None = None
    max_output: int = 32_768
    calls_tools: bool = True
    sees_images: bool = True
    efforts: set[str] = field(default_factory=lambda: set(ALL_EFFORTS))
    unsupported: set[str] = field(default_factory=set)
    """Optional parts of a request that it does not take."""
    stale: list[AssistantMessage] = field(default_factory=list)
    """Replies whose signed reasoning it no longer accepts."""


@dataclass(frozen=True)
class Account:
    name: str
    balance: str = ""
    """Such as "$4.20", or empty where the service tells none."""


_profiles: dict[tuple[str, str, str], Profile] = {}


class ServedModel(ABC):
    name: ClassVar[str]
    """The value of the `provider` setting."""
    title: ClassVar[str] = ""
    path: ClassVar[str]
    headers: ClassVar[dict[str, str]] = {}
    needs_key: ClassVar[bool] = True
    optional: ClassVar[tuple[str, ...]] = ()
    """Parts of a request that are left out once an error names them."""

    def __init__(self, settings: Settings, key: str = "") -> None:
        self.settings = settings
        self.address = address_of(self.name, settings)
        self._key = key
        self._cache_key = (self.name, self.address, settings.model)

    @abstractmethod
    async def describe(self) -> Profile: ...

    @abstractmethod
    async def listing(self) -> list[Json]:
        """The service's models, each with an `id`."""

    @abstractmethod
    def body(self, request: Request) -> Json: ...

    @abstractmethod
    def decoder(self, request: Request) -> Decoder: ...

    async def account(self) -> Account:
        await self.listing()
        return Account(self.service.name)

    @property
    def remote_host(self) -> str | None:
        host = httpx.URL(self.address).host
        return None if is_loopback(host) else host

    @cached_property
    def service(self) -> Service:
        name = self.title or httpx.URL(self.address).netloc.decode()
        key = self._key or key_for(self.name, self.settings)
        advice = f"Give its key with /login, or set {KEY_VARIABLES[self.name]}, which wins."
        if self.needs_key and not key:
            raise SettingError(f"There is no key for {name}. {advice}")
        return Service(name, self.address, key, self.headers, key_advice=advice)

    @cached_property
    def profile(self) -> Profile:
        return _profiles.get(self._cache_key) or background.run(self._describe_once())

    @property
    def origin(self) -> str:
        return f"{self.name}:{self.profile.name}"

    @property
    def model(self) -> Model:
        profile = self.profile
        window = self.settings.context_window or profile.context_window or _ASSUMED_WINDOW
        reply_room = min(profile.max_output, window // 4)
        return Model(profile.name, window, reply_room, profile.calls_tools, profile.sees_images)

    def load(self) -> Generator[Progress | Notice | Model, None, None]:
        status = Progress(f"Asking {self.service.name} about the model")
        if self._cache_key not in _profiles:
            with background.running(self._describe_once()) as describing:
                yield from (status for _ in background.ticks(describing))
                profile = describing.result()
            if not (profile.context_window or self.settings.context_window):
                yield Notice(
                    f"{self.service.name} does not tell this model's context window, so "
                    f"{_ASSUMED_WINDOW:,} tokens are assumed. Set it with /config context_window."
                )
        yield self.model

    def stream(self, request: Request) -> Generator[ReplyEvent, None, None]:
        def amend(fault: Fault) -> Json | None:
            return self.body(self._fitted(request)) if self._learn(fault, request) else None

        body = self.body(self._fitted(request))
        try:
            yield from stream_reply(self.service, self.path, body, lambda: self.decoder(request), amend)
        except ModelError:
            _profiles.pop(self._cache_key, None)  # The server may have come back with another model.
            raise

    def read_ahead(self, request: Request) -> None:
        return  # A service would charge for it.

    async def get(self, path: str) -> Any:
        return await request_with_retries(self.service, path)

    def effort(self, request: Request) -> str | None:
        wanted = "none" if request.background else self.settings.reasoning_effort
        return next((level for level in _NEAREST_EFFORTS[wanted] if level in self.profile.efforts), None)

    def reply_limit(self, request: Request) -> int:
        """Thinking counts towards the limit, so a model that must think gets all of the room."""
        if request.max_tokens and self.effort(request) in ("none", None):
            return request.max_tokens
        return self.model.reply_room

    def unknown_model(self, names: Sequence[str]) -> SettingError:
        chosen = self.settings.model
        nearest = difflib.get_close_matches(chosen, names, n=5) or list(itertools.islice(names, 8))
        problem = f"has no model {chosen!r}" if chosen else "needs to be told a model"
        offer = f" It has: {', '.join(nearest)}." if nearest else ""
        return SettingError(f"{self.service.name} {problem}. Choose one with /model NAME.{offer}")

    async def _describe_once(self) -> Profile:
        with self.service.readable():
            return _profiles.setdefault(self._cache_key, await self.describe())

    def _fitted(self, request: Request) -> Request:
        messages: Sequence[Message] = request.messages
        if not self.profile.sees_images:
            messages = [without_images(message) for message in messages]
        if stale := self.profile.stale:
            messages = [
                replace(m, state=None) if m.role == "assistant" and m in stale else m for m in messages
            ]
        return replace(request, messages=messages)

    def _learn(self, fault: Fault, request: Request) -> bool:
        """Note what the refusal says the model cannot take, and say whether that was news."""
        if fault.status not in (400, 404, 422, 500):
            return False
        profile = self.profile
        for part in self.optional:
            if fault.mentions(part) and part not in profile.unsupported:
                profile.unsupported.add(part)
                return True
        if fault.mentions("bound to a different|invalid_encrypted_content|invalid.{0,4}signature"):
            signed = [m for m in self._fitted(request).messages if m.role == "assistant" and m.state]
            profile.stale += signed
            return bool(signed)
        if fault.mentions(r"effort|not support (thinking|reasoning)") and (level := self.effort(request)):
            profile.efforts.discard(level)
            return True
        if fault.mentions(r"image|multimodal|vision") and profile.sees_images:
            profile.sees_images = not any(m.role != "assistant" and m.images for m in request.messages)
            return not profile.sees_images
        return False
