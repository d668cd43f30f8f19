"""Streaming one reply in any wire format, and trying again where that is right."""

import asyncio
import itertools
import math
import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, Protocol

from localcode_jupyter.conversation import AssistantMessage
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import (
    Event,
    Notice,
    Progress,
    Replied,
    ReplyEvent,
    Retracted,
    TextDelta,
    ThinkingDelta,
)
from localcode_jupyter.providers.background import TICK
from localcode_jupyter.providers.faults import BrokenStream, Fault, Refused, Unreachable
from localcode_jupyter.providers.transport import Json, Service

FIRST_WAIT = 0.5
LONGEST_WAIT = 120
FILTERED = Notice("The service's content filter cut this reply short.")
THINKING = Progress("Thinking")
WRITING = Progress("Writing")
CALLING = Progress("Writing a tool call")


class Decoder(Protocol):
    def feed(self, event: Json) -> Iterable[ReplyEvent]:
        """Take the stream's next event, and give what the user should see of it."""

    def finish(self) -> AssistantMessage | None:
        """The whole reply, or None if its end has not come."""


def stream_reply(
    service: Service,
    path: str,
    body: Json,
    new_decoder: Callable[[], Decoder],
    amend: Callable[[Fault], Json | None] = lambda fault: None,
) -> Generator[ReplyEvent]:
    """`amend` may answer a refusal with a body that avoids it, which is then sent at once."""
    failures = itertools.count()
    while True:
        began = False
        try:
            with closing(_attempt(service, path, body, new_decoder())) as events:
                for event in events:
                    began = began or isinstance(event, TextDelta | ThinkingDelta)
                    yield event
            return
        except (Refused, Unreachable, BrokenStream) as error:
            amended = amend(error.fault) if isinstance(error, Refused) else None
            wait = 0 if amended else _wait_before_retry(service, error, next(failures))
            if wait is None:
                raise
            body = amended or body
        if began:
            yield Retracted()
        yield from _count_down(service, wait)


async def request_with_retries(service: Service, path: str) -> Any:
    failures = itertools.count()
    while True:
        try:
            return await service.request(path)
        except (Refused, Unreachable, BrokenStream) as error:
            if (wait := _wait_before_retry(service, error, next(failures))) is None:
                raise
        await asyncio.sleep(wait)


def _wait_before_retry(service: Service, error: ModelError, earlier_failures: int) -> float | None:
    """Seconds, or None where another try is pointless."""
    if earlier_failures >= service.retries or (isinstance(error, Unreachable) and service.is_local):
        return None
    if isinstance(error, Refused):
        if not error.fault.is_transient:
            return None
        if (asked := error.fault.retry_after) is not None:
            return asked if asked <= LONGEST_WAIT else None
    return FIRST_WAIT * 2.0**earlier_failures * random.uniform(0.75, 1)


def _count_down(service: Service, seconds: float) -> Iterator[Progress]:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        yield Progress(f"{service.name} is not available. Trying again in {math.ceil(left)} s")
        time.sleep(min(left, TICK))


def _attempt(service: Service, path: str, body: Json, decoder: Decoder) -> Generator[ReplyEvent]:
    with service.readable(), closing(service.events(path, body)) as events:
        try:
            yield from _decode(service, events, decoder)
            message = decoder.finish()
        except BrokenStream:
            if (message := decoder.finish()) is None:
                raise
    if message is None:
        raise BrokenStream(f"The connection to {service.name} ended in mid-reply. Try again.")
    yield Replied(message)


def _decode(service: Service, events: Iterable[Json | None], decoder: Decoder) -> Iterator[ReplyEvent]:
    status = Progress(f"Waiting for {service.name}")
    last_yield = time.monotonic()
    for event in events:
        if event and (failure := _failure_in(event)):
            raise service.error(Fault.read(failure))
        shown = list(decoder.feed(event)) if event else []
        # A long tool call streams for minutes with nothing to show, and Stop must work then too.
        if not shown and time.monotonic() - last_yield >= TICK:
            shown = [status]
        for item in shown:
            status = status_after(item) or status
            yield item
            last_yield = time.monotonic()


def _failure_in(event: Json) -> Json | None:
    if event.get("type") == "response.failed":
        return dict(event["response"])
    return event if event.get("error") or "error" in (event.get("type"), event.get("object")) else None


def status_after(event: Event) -> Progress | None:
    """What the user is waiting for, if the event tells."""
    match event:
        case Progress():
            return event
        case ThinkingDelta():
            return THINKING
        case TextDelta():
            return WRITING
    return None
