"""Connections to MCP servers, kept open for the life of the process, on the background loop."""

import asyncio
import atexit
import logging
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from localcode_jupyter.errors import ToolError
from localcode_jupyter.project.environment import child_environment
from localcode_jupyter.project.locate import Project, real_path
from localcode_jupyter.providers import background
from localcode_jupyter.providers.transport import is_loopback
from localcode_jupyter.tools.mcp_config import Definition, Server

START_SECONDS = 120
"""Enough for `uvx` or `npx` to download a server."""
LIST_SECONDS = 30


class Connection:
    """One task enters and leaves the client, as the package demands. Calls come from other tasks."""

    def __init__(self, name: str, definition: Definition, project: Project) -> None:
        self.definition = definition
        self._name = name
        self._project = project
        self._refusal = ""
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold())

    async def tools(self) -> list[types.Tool]:
        # Shielded, so that Stop during a slow start leaves the server to the next call.
        client = await asyncio.wait_for(asyncio.shield(self._client), START_SECONDS)
        tools: list[types.Tool] = []
        cursors: list[str | None] = [None]
        while True:
            listing = client.list_tools(cursor=cursors[-1], cache_mode="refresh")
            page = await asyncio.wait_for(listing, LIST_SECONDS)
            tools += page.tools
            if page.next_cursor in cursors:
                return tools
            cursors.append(page.next_cursor)

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return await self._client.result().call_tool(tool, arguments)

    async def close(self) -> None:
        self._holder.cancel()
        await asyncio.wait([self._holder])

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with self._transport(log) as transport, Client(transport) as client:
                    self._client.set_result(client)
                    await asyncio.Event().wait()
            except Exception as error:  # noqa: BLE001 - each transport fails in its own way, often as a group
                if not self._client.done():
                    self._client.set_exception(self._failure_to_start(error, log))

    def _failure_to_start(self, error: Exception, log: TextIO) -> ToolError:
        log.seek(0)
        cause = f"{self._refusal or _cause(error)}\n{log.read()[-1500:]}".strip()
        return ToolError(f"The MCP server {self._name} did not start: {cause}")

    @asynccontextmanager
    async def _transport(self, log: TextIO) -> AsyncIterator[Any]:
        server = self.definition
        http = partial(httpx2.AsyncClient, trust_env=not is_loopback(urlsplit(server.url).hostname or ""))
        async with AsyncExitStack() as stack:
            if server.command:
                yield stdio_client(self._process(), errlog=log)
            elif server.type == "sse":
                yield sse_client(server.url, server.headers, httpx_client_factory=http)
            else:
                client = http(headers=server.headers, timeout=httpx2.Timeout(30, read=None))
                client.event_hooks["response"].append(self._note_refusal)
                await stack.enter_async_context(client)
                yield streamable_http_client(server.url, http_client=client, max_sse_event_size=None)

    async def _note_refusal(self, response: httpx2.Response) -> None:
        # The package's own error leaves out the status.
        if response.status_code in (401, 403):
            self._refusal = f"it answered {response.status_code}. Check its headers in mcp.json."

    def _process(self) -> StdioServerParameters:
        server = self.definition
        return StdioServerParameters(
            command=str(Path(server.command).expanduser()) if server.command[0] == "~" else server.command,
            args=server.args,
            env=child_environment(self._project) | server.env,
            cwd=real_path(server.cwd, self._project.folder),
        )


_connections: dict[tuple[Path, str], Connection] = {}


async def list_tools(server: Server, project: Project) -> list[types.Tool]:
    """Connects, or connects again if the server has gone or its definition has changed."""
    _prepare_process()
    key, definition = (project.folder, server.name), server.definition.expanded()
    if (kept := _connections.get(key)) and kept.definition == definition:
        with suppress(ToolError), _explained(server):
            return await kept.tools()
    if kept:
        await kept.close()
    _connections[key] = Connection(server.name, definition, project)
    with _explained(server):
        return await _connections[key].tools()


async def call_tool(
    server: Server, project: Project, tool: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    """Comes after `list_tools`. A call is never sent twice, since the first may have acted."""
    with _explained(server, " Whether the call took effect is unknown."):
        return await _connections[project.folder, server.name].call(tool, arguments)


async def close_all() -> None:
    connections = list(_connections.values())
    _connections.clear()
    await asyncio.gather(*(connection.close() for connection in connections))


@contextmanager
def _explained(server: Server, if_closed: str = "") -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ToolError(f"The MCP server {server.name} did not answer in time.") from None
    except (MCPError, RuntimeError, ValueError) as error:
        if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
            raise ToolError(f"The MCP server {server.name} closed the connection.{if_closed}") from None
        raise ToolError(f"The MCP server {server.name} failed: {_cause(error)}") from None


def _cause(error: BaseException) -> str:
    if inner := getattr(error, "exceptions", None):
        return _cause(inner[0])
    return str(error) or type(error).__name__


@cache
def _prepare_process() -> None:
    atexit.register(lambda: background.run(close_all()))
    # The package logs tracebacks that we report ourselves. They would land in whichever cell is running.
    for name in ("mcp", "client"):
        logging.getLogger(name).addHandler(logging.NullHandler())
