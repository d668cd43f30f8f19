"""`localcode serve`: the host's Responses API on a loopback port, for other programs.

Requests are passed on to the host, so that they share its one copy of the model with the notebooks.
"""

import asyncio
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from tornado import netutil
from tornado.httpserver import HTTPServer
from tornado.iostream import StreamClosedError
from tornado.web import Application

from localcode_jupyter.engine.launch import running_host
from localcode_jupyter.engine.models.fetch import installed_model
from localcode_jupyter.engine.options import HostOptions
from localcode_jupyter.engine.speed import model_name
from localcode_jupyter.engine.web import ApiHandler
from localcode_jupyter.errors import LocalCodeError, ModelError, SettingError
from localcode_jupyter.settings import load_settings

TOKEN_VARIABLE = "LOCALCODE_SERVE_TOKEN"
LOOPBACK_NAMES = ("127.0.0.1", "localhost")


def serve(port: int) -> None:
    """Run until interrupted. Port 0 takes any free one."""
    asyncio.run(_serve(port))


async def _serve(port: int) -> None:
    try:
        (listener,) = netutil.bind_sockets(port, "127.0.0.1")
    except (OSError, OverflowError) as error:
        raise SettingError(
            f"Could not listen on port {port}: {error}. Choose another with --port."
        ) from error
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    token, port = given or secrets.token_urlsafe(24), listener.getsockname()[1]
    routes: list[Any] = [("/v1/responses", _Responses), ("/v1/models", _Models), (".*", _PublicHandler)]
    HTTPServer(Application(routes, token=token, port=port, log_function=lambda _: None)).add_socket(listener)
    print(f"Serving the OpenAI Responses API at http://127.0.0.1:{port}/v1 (Ctrl+C stops it)")
    print(f"The API key is the value of {TOKEN_VARIABLE}." if given else f"API key: {token}", flush=True)
    await asyncio.Event().wait()


class _PublicHandler(ApiHandler):
    def prepare(self) -> None:
        # Any web page can aim a browser at loopback, under its own name or from its own origin.
        origins = [f"http://{name}:{self.settings['port']}" for name in LOOPBACK_NAMES]
        origin = self.request.headers.get("Origin", origins[0])
        if self.request.host_name not in LOOPBACK_NAMES or origin not in origins:
            raise self.refusal(403, "Only programs on this machine may ask: the Host or Origin is foreign.")
        super().prepare()

    def get(self) -> None:
        raise self.refusal(404, "There are only POST /v1/responses and GET /v1/models.")

    def post(self) -> Any:
        _PublicHandler.get(self)

    def _options(self) -> HostOptions:
        """From the settings as they are now."""
        try:
            settings = load_settings()
        except LocalCodeError as error:
            raise self.refusal(503, str(error)) from None
        if weights := installed_model(settings, Path.cwd()):
            return HostOptions.from_settings(settings, weights)
        raise self.refusal(503, "The on-device model is not here. Get it with `localcode models pull`.")


class _Models(_PublicHandler):
    def get(self) -> None:
        weights = self._options().weights
        model = {"id": model_name(weights), "object": "model", "created": 0, "owned_by": "localcode"}
        self.write({"object": "list", "data": [model]})


class _Responses(_PublicHandler):
    _relay: asyncio.Task[None] | None = None
    _began = False

    async def post(self) -> None:
        options = self._options().model_dump(mode="json")
        try:
            # Ours replace any that were sent, so a client can name no file.
            body = json.loads(self.request.body) | {"localcode": options}
        except TypeError, ValueError, RecursionError:
            raise self.refusal(400, "The body is not a JSON object.") from None
        self._relay = asyncio.create_task(self._pass_on(body))
        try:
            with suppress(asyncio.CancelledError, StreamClosedError):
                await self._relay
        except (ModelError, httpx.HTTPError) as error:
            self._report(str(error) if isinstance(error, ModelError) else "The model host ended. Try again.")

    def on_connection_close(self) -> None:
        if self._relay:
            self._relay.cancel()

    async def _pass_on(self, body: dict[str, Any]) -> None:
        address = await asyncio.to_thread(running_host)
        transport = httpx.AsyncHTTPTransport(uds=address.socket, verify=False)
        async with (
            httpx.AsyncClient(transport=transport, headers=address.headers, timeout=None) as client,
            client.stream("POST", f"{address.base_url}/responses", content=json.dumps(body)) as response,
        ):
            self.set_status(response.status_code)
            self.set_header("Content-Type", response.headers["Content-Type"])
            async for chunk in response.aiter_bytes():
                self._began = True
                self.write(chunk)
                await self.flush()

    def _report(self, message: str) -> None:
        if not self._began:
            raise self.refusal(503, message)
        self.write(f"event: error\ndata: {json.dumps({'type': 'error', 'error': {'message': message}})}\n\n")
