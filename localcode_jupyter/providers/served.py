"""What the providers that call a model service share."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import httpx

from localcode_jupyter.conversation import Model, Request
from localcode_jupyter.errors import ModelError, SettingError
from localcode_jupyter.events import Notice, Progress, ReplyEvent, Retracted
from localcode_jupyter.keys import KEY_VARIABLES, address_of, key_for
from localcode_jupyter.providers import background
from localcode_jupyter.providers.faults import Fault
from localcode_jupyter.providers.profile import Profile
from localcode_jupyter.providers.replies import (
    THINKING,
    Decoder,
    request_with_retries,
    status_after,
    stream_reply,
)
from localcode_jupyter.providers.transport import Json, Service, is_loopback
from localcode_jupyter.settings import Settings

_ASSUMED_WINDOW = 32_768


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

    def load(self) -> Generator[Progress | Notice | Model]:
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

    def stream(self, request: Request) -> Generator[ReplyEvent]:
        with closing(self._reply(request)) as events:
            for event in events:
                if request.answer_now.is_set() and status_after(event) == THINKING:
                    break
                yield event
            else:
                return
        # A service's thinking cannot be closed, so it is asked again, for as little as a side job gets.
        yield Retracted()
        yield from self._reply(replace(request, background=True))

    def read_ahead(self, request: Request) -> None:
        return  # A service would charge for it.

    async def get(self, path: str) -> Any:
        return await request_with_retries(self.service, path)

    def effort(self, request: Request) -> str | None:
        return self.profile.nearest_effort("none" if request.background else self.settings.reasoning_effort)

    def reply_limit(self, request: Request) -> int:
        """Thinking counts towards the limit, so a model that must think gets all of the room."""
        if request.max_tokens and self.effort(request) in ("none", None):
            return request.max_tokens
        return self.model.reply_room

    def unknown_model(self, names: Sequence[str]) -> SettingError:
        chosen = self.settings.model
        nearest = difflib.get_close_matches(chosen, names, n=5) or names[:8]
        problem = f"has no model {chosen!r}" if chosen else "needs to be told a model"
        offer = f" It has: {', '.join(nearest)}." if nearest else ""
        return SettingError(f"{self.service.name} {problem}. Choose one with /model NAME.{offer}")

    def _reply(self, request: Request) -> Generator[ReplyEvent]:
        def amend(fault: Fault) -> Json | None:
            learnt = self.profile.learn(fault, request, self.effort(request), self.optional)
            return self.body(self.profile.fit(request)) if learnt else None

        body = self.body(self.profile.fit(request))
        try:
            yield from stream_reply(self.service, self.path, body, lambda: self.decoder(request), amend)
        except ModelError:
            _profiles.pop(self._cache_key, None)  # The server may have come back with another model.
            raise

    async def _describe_once(self) -> Profile:
        with self.service.readable():
            return _profiles.setdefault(self._cache_key, await self.describe())
