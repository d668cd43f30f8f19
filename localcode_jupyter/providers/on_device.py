"""The model on this machine, which runs in the host process."""

import asyncio
import uuid
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from localcode_jupyter.conversation import AssistantMessage, Message, Model, ProviderState, Request
from localcode_jupyter.engine.address import Address, HostFolder
from localcode_jupyter.engine.launch import running_host, start_host, wait_for_host_to_go
from localcode_jupyter.engine.models.choice import choose_model
from localcode_jupyter.engine.models.fetch import fetch_model, installed_model
from localcode_jupyter.engine.options import HostOptions
from localcode_jupyter.engine.speed import SpeedPoint
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Notice, Progress, ReplyEvent, ThinkingDelta, User
from localcode_jupyter.providers import background
from localcode_jupyter.providers.faults import BrokenStream, Refused, Unreachable
from localcode_jupyter.providers.history import own_state, without_images
from localcode_jupyter.providers.replies import stream_reply
from localcode_jupyter.providers.responses import ResponsesDecoder, request_body
from localcode_jupyter.providers.transport import Json, Service
from localcode_jupyter.settings import Settings

ORIGIN = "on-device"

_HOST_EVENTS: dict[str, Any] = {f"localcode.{kind.__name__}": kind for kind in (Progress, Model, SpeedPoint)}


class OnDevice:
    remote_host = None

    def __init__(self, settings: Settings, project_folder: Path, user: User) -> None:
        self._settings = settings
        self._project_folder = project_folder
        self._wanted = choose_model(settings, project_folder, user)
        self._weights: Path | None = None

    def load(self) -> Generator[Progress | Notice | Model]:
        yield from self._host_events("load")

    def measure_speed(self) -> Generator[Progress | Notice | SpeedPoint]:
        """Time the model at growing context lengths, for about a minute at most."""
        yield from self._host_events("speed")

    def stream(self, request: Request) -> Generator[ReplyEvent]:
        weights = yield from self._fetch()
        service = _service((yield from start_host()))
        ticket, hurried = uuid.uuid4().hex, False
        body = _body(self._settings, weights, request, ticket)
        with _host_errors(), closing(stream_reply(service, "responses", body, _Decoder)) as events:
            for event in events:
                if request.answer_now.is_set() and isinstance(event, ThinkingDelta) and not hurried:
                    background.submit(service.request("answer-now", {"ticket": ticket}))
                    hurried = True
                yield event

    def read_ahead(self, request: Request) -> None:
        read_ahead(self._settings, self._project_folder, request)

    def _fetch(self) -> Generator[Progress | Notice, None, Path]:
        if not self._weights:
            with closing(fetch_model(self._wanted)) as events:
                for event in events:
                    if isinstance(event, Path):
                        self._weights = event
                    else:
                        yield event
        assert self._weights
        return self._weights

    def _host_events(self, route: str) -> Generator[Any]:
        weights = yield from self._fetch()
        service = _service((yield from start_host()))
        last: object = Progress("Waiting for the model")
        status = last
        with _host_errors(), closing(service.events(route, _body(self._settings, weights))) as events:
            for event in events:
                if event and event["type"] == "error":
                    raise ModelError(event["error"]["message"])
                last = _HOST_EVENTS[event["type"]](**event["fields"]) if event else status
                status = last if isinstance(last, Progress) else status
                yield last
            if isinstance(last, Progress):
                raise BrokenStream


def read_ahead(settings: Settings, project_folder: Path, request: Request) -> None:
    """Load the model and read `request`, if the model is here. Never asks, downloads, blocks or fails."""

    async def ask() -> None:
        if weights := installed_model(settings, project_folder):
            address = await asyncio.to_thread(running_host)
            await _service(address).request("read-ahead", _body(settings, weights, request))

    background.submit(ask())


class _Decoder(ResponsesDecoder):
    def __init__(self) -> None:
        super().__init__(ORIGIN)
        self._note = ""

    def feed(self, event: Json) -> Iterator[ReplyEvent]:
        if event["type"] == "localcode.Progress":
            yield Progress(**event["fields"])
        elif event["type"] == "localcode.tokens":
            self._note = event["note"]
        else:
            yield from super().feed(event)

    def finish(self) -> AssistantMessage | None:
        message = super().finish()
        return message and replace(message, state=ProviderState(ORIGIN, self._note))


def _body(settings: Settings, weights: Path, request: Request | None = None, ticket: str = "") -> Json:
    request = request or Request("", [])
    options = HostOptions.from_settings(settings, weights)
    options.cache_file = request.cache_file and request.cache_file.absolute()
    options.thread, options.ticket = request.thread_id, ticket
    options.background, options.resume, options.opening = request.background, request.resume, request.opening
    body = request_body(replace(request, messages=[]), weights.stem, ORIGIN)
    items = [*_items(message) for message in request.messages]
    return body | {"input": items, "localcode": options.model_dump(mode="json")}


def _items(message: Message) -> list[Json]:
    """The host gets each reply as it stands now, and uses its noted tokens if they still say the same."""
    items: list[Json] = request_body(Request("", [without_images(message)]), "", origin="")["input"]
    if not isinstance(message, AssistantMessage):
        return items
    thinking = [{"type": "reasoning_text", "text": message.thinking}]
    return [
        {"type": "reasoning", "content": thinking, "encrypted_content": own_state(message, ORIGIN)},
        *items,
    ]


def _service(address: Address) -> Service:
    return Service("the on-device model", address.base_url, address.token, socket=address.socket, retries=0)


@contextmanager
def _host_errors() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise ModelError(refusal.fault.message) from None
    except BrokenStream, Unreachable:
        wait_for_host_to_go()
        raise ModelError(
            "The model host ended in mid-reply: it was stopped, crashed or ran out of memory "
            f"(its log is {HostFolder.of_this_home().log}). Your variables are untouched. "
            "Use /resume to go on, or send a new message; either starts a new host."
        ) from None
