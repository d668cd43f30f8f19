"""A real MCP server, on the official package. Run it as `python mcp_server.py TRANSPORT`."""

import asyncio
import os
import socket
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image

server = MCPServer("ledger")


@server.tool()
def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers.get(name, "unset")


@server.tool()
def picture(path: str) -> Image:
    return Image(path)


@server.tool()
async def wait(path: str) -> None:
    Path(path).touch()
    await asyncio.sleep(600)


@server.tool()
def crash(path: str) -> None:
    with Path(path).open("a") as file:
        file.write("called\n")
    os._exit(1)


if __name__ == "__main__" and sys.argv[1] == "stdio":
    print("a log line of the server", file=sys.stderr)
    server.run()
elif __name__ == "__main__":
    import uvicorn

    app = server.streamable_http_app()
    app.router.routes += server.sse_app().routes
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
