"""Talking to one service over HTTP: JSON requests and event streams."""

import ipaddress
import json
import queue
import ssl
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx
from httpx_sse import EventSource
from pydantic_core import to_json

from localcode_jupyter.errors import ContextOverflow, ModelError, SettingError
from localcode_jupyter.masking import mask
from localcode_jupyter.providers import background
from localcode_jupyter.providers.faults import BrokenStream, Fault, Refused, Unreachable
from localcode_jupyter.text import clip

type Json = dict[str, Any]

DONE = "[DONE]"
_END = ""


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    # Servers print 0.0.0.0 as their address, and users paste it.
    return address.is_loopback or address.is_unspecified


def new_client(*, direct: bool, socket: str | None = None) -> httpx.AsyncClient:
    """A client that follows no redirect. A `direct` one ignores the proxy variables."""
    if socket:
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(uds=socket, verify=False))
    try:
        limits = httpx.Limits(keepalive_expiry=60)
        return httpx.AsyncClient(trust_env=not direct, verify=_certificates(), limits=limits)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        cure = "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE"
        raise SettingError(f"Could not set up a connection: {mask(str(error))}. {cure}.") from None


_certificates: Callable[[], ssl.SSLContext] = cache(httpx.create_ssl_context)
_shared_client = cache(new_client)


@dataclass(frozen=True)
class Service:
    """Making one costs nothing: connections are kept for the whole process."""

    name: str
    base_url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    socket: str | None = None
    """The path of a Unix socket to use in place of the address's host."""
    retries: int = 3
    key_advice: str = "Give its key with /login."

    @property
    def is_local(self) -> bool:
        return bool(self.socket) or is_loopback(httpx.URL(self.base_url).host)

    async def request(self, path: str, body: Json | None = None, *, timeout: float | None = 20) -> Any:
        """GET, or POST if there is a body, and return the JSON. `path` is relative to the base."""
        async with self._exchange(path, body, timeout) as response:
            await response.aread()
            with self.readable():
                return response.json()

    def events(self, path: str, body: Json) -> Generator[Json | None]:
        """Yield each event's JSON, and None for each tick of silence. Closing drops the connection."""
        arrived: queue.SimpleQueue[str] = queue.SimpleQueue()
        done = False
        with background.running(self._pump(path, body, arrived.put)) as pump:
            pump.add_done_callback(lambda _: arrived.put(_END))
            # Reading on to the end after "[DONE]" keeps the connection for the next request.
            while (data := _next_or_none(arrived)) != _END:
                if done and data is None:
                    return
                if data == DONE:
                    done = True
                    yield {"type": DONE}
                elif not done:
                    yield None if data is None else json.loads(data)
            if not done:
                pump.result()

    @contextmanager
    def readable(self) -> Iterator[None]:
        """Whatever shape a server's JSON has, the user gets a message and no traceback."""
        try:
            yield
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise self._not_an_api() from error

    def error(self, fault: Fault) -> ModelError:
        words = self._quoted(fault.message) or "no reason given"
        if fault.is_overflow:
            return ContextOverflow(f"The conversation is too long for {self.name}: {words}. Use /compact.")
        cure = self.key_advice if fault.status == 401 else fault.cure
        return Refused(f"{self.name} answered {fault.status}: {words}. {cure}", fault)

    async def _pump(self, path: str, body: Json, deliver: Callable[[str], None]) -> None:
        # A model on this machine may read a long prompt for any length of time.
        async with self._exchange(path, body, None if self.is_local else 600) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                payload = await _payload(response)
                failed = isinstance(payload, dict) and payload.get("error")
                raise self.error(Fault.read(payload)) if failed else self._not_an_api()
            async for event in EventSource(response).aiter_sse():
                if event.data:
                    deliver(event.data)

    @asynccontextmanager
    async def _exchange(
        self, path: str, body: Json | None, timeout: float | None
    ) -> AsyncIterator[httpx.Response]:
        base = httpx.URL(self.base_url)
        try:
            async with _shared_client(direct=self.is_local, socket=self.socket).stream(
                "GET" if body is None else "POST",
                base.copy_with(path=base.path.rstrip("/") + "/").join(path).copy_merge_params(base.params),
                content=None if body is None else encode(body),
                headers=self._all_headers(),
                timeout=httpx.Timeout(timeout, connect=15),
            ) as response:
                if not response.is_success:
                    payload = await _payload(response)
                    raise self.error(Fault.read(payload, response.status_code, response.headers))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cure = "Start the server, or check /config base_url" if self.is_local else "Check the network"
            raise Unreachable(f"Could not reach {self.name}: {self._cause(error)}. {cure}.") from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            message = f"The connection to {self.name} broke: {self._cause(error)}. Try again."
            raise BrokenStream(message) from None

    def _all_headers(self) -> dict[str, str]:
        authorization = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return {"Content-Type": "application/json", **authorization, **self.headers}

    def _not_an_api(self) -> ModelError:
        return ModelError(f"The answer of {self.name} could not be read. Check its address, and try again.")

    def _cause(self, error: Exception) -> str:
        return self._quoted(str(error)) or type(error).__name__

    def _quoted(self, text: str) -> str:
        """Outside words, fit for a message. Services repeat the key that they were sent."""
        return clip(" ".join(mask(text, [self.key]).split()), 600).rstrip(".")


def encode(value: Any) -> bytes:
    try:
        return to_json(value)  # Several times faster than `json`, and each step sends the whole thread.
    except ValueError:
        # A lone surrogate, as from an odd file name, would make every later request of the thread fail.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _next_or_none(arrived: queue.SimpleQueue[str]) -> str | None:
    with suppress(queue.Empty):
        return arrived.get(timeout=background.TICK)
    return None


async def _payload(response: httpx.Response) -> Any:
    await response.aread()
    try:
        return response.json()
    except RecursionError, ValueError:
        is_page = "html" in response.headers.get("content-type", "")
        return response.reason_phrase if is_page else response.text or response.reason_phrase
