import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from pydantic import TypeAdapter, ValidationError

from localcode_jupyter.keys import ADDRESS_VARIABLES, KEY_VARIABLES
from localcode_jupyter.providers.transport import encode
from tests.support.web import CUT, HOLD, Reply, Site, json_reply

KEY = "sk-stand-in-5f1c9a7e2b"
_numbers = itertools.count(1)
_adapter = cache(TypeAdapter)


@dataclass
class Say:
    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    ending: str = "whole"
    """Or "length"; or, just before the last events: "cut", "closed", "error" or "hold"."""
    piece: int = 0
    """Bytes in each HTTP chunk, where it is not one event."""


@dataclass
class Fail:
    kind: str
    """"no credit", "rate limit", "overloaded" or "overflow"."""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


class RejectedError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise RejectedError(message)


def conform(kind, value):
    """Check `value` against a type of an official package, with no unknown key."""
    _exhaust(_adapter(kind).validate_python(value, extra="forbid"))
    return value


def _exhaust(value):
    # Pydantic checks the members of an `Iterable` only as they are read.
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | Iterator):
        for member in value:
            _exhaust(member)


def fresh(prefix):
    return f"{prefix}{next(_numbers):06}"


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


class StandIn(Site):
    """Answers each valid request with the next step of `script`, in the way of one service."""

    provider: str
    base: str
    route: str
    model: str
    failures: dict
    stream_error: dict
    named_events = True
    checks = True

    def __init__(self):
        super().__init__()
        self.script = []
        self.accepted = []
        self.rejections = []
        self.routes[self.route] = self._reply

    @property
    def environment(self):
        return {
            "LOCALCODE_PROVIDER": self.provider,
            ADDRESS_VARIABLES.get(self.provider, "LOCALCODE_BASE_URL"): self.url + self.base,
            KEY_VARIABLES[self.provider]: KEY,
        }

    @property
    def attempts(self):
        return [visit for visit in self.visits if visit.path == self.route]

    def will(self, *steps):
        self.script += steps

    def only_adds(self, earlier, later):
        """Whether the later request is the earlier one, byte for byte, with messages added at the end."""
        last = encode(self.conversation(earlier.json)[-1])
        end = earlier.content.rindex(last) + len(last)
        return later.content.startswith(earlier.content[:end]) and later.content.endswith(
            earlier.content[end:]
        )

    def answer(self, visit):
        given = visit.headers.get("Authorization", "")
        if given != f"Bearer {KEY}":  # Real services quote the key, too.
            return json_reply(self.error(401, f"Incorrect API key provided: {given[7:]}"), 401)
        return super().answer(visit)

    def _reply(self, visit):
        body = visit.json
        try:
            if self.checks:
                self.check(body, visit.headers)
        except (RejectedError, ValidationError) as error:
            self.rejections.append(str(error))
            return json_reply(self.error(400, str(error)), 400)
        self.accepted.append(body)
        step = self.script.pop(0)
        if isinstance(step, Fail):
            status, payload = self.failures[step.kind]
            return json_reply(payload, status, step.headers)
        if isinstance(step, Say):
            return Reply(self._chunks(step, body), headers={"Content-Type": "text/event-stream"})
        return step

    def _chunks(self, say, body):
        start, end = self.events(say, body)
        end = {"whole": end, "length": end, "error": [self.stream_error]}.get(say.ending, [])
        chunks = [b": keep-alive\r\n\r\n", *map(self._frame, start + end)]
        if say.piece:
            stream = b"".join(chunks)
            chunks = [stream[at : at + say.piece] for at in range(0, len(stream), say.piece)]
        return chunks + {"cut": [CUT], "hold": [HOLD]}.get(say.ending, [])

    def _frame(self, event):
        name = f"event: {event['type']}\r\n" if self.named_events else ""
        data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
        return f"{name}data: {data}\r\n\r\n".encode()
