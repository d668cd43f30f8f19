"""A web server on loopback, whose every byte a test controls."""

import json
import select
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CUT = object()
"""As a chunk: drop the connection here."""
HOLD = object()
"""As a chunk, or in place of a reply: send nothing more until the client leaves."""


@dataclass
class Visit:
    method: str
    path: str
    query: dict
    headers: Message
    content: bytes
    client_port: int
    proxied: bool

    @property
    def json(self):
        return json.loads(self.content)


@dataclass
class Reply:
    chunks: Iterable = ()
    status: int = 200
    headers: dict = field(default_factory=dict)


def page(content, media_type="text/html; charset=utf-8", status=200, headers=None):
    content = content.encode() if isinstance(content, str) else content
    return Reply([content], status, {"Content-Type": media_type, **(headers or {})})


def json_reply(payload, status=200, headers=None):
    return page(json.dumps(payload), "application/json", status, headers)


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


class Site:
    """`routes` maps a path to a reply, or to a function of the visit."""

    def __init__(self):
        self.routes = {}
        self.visits = []
        self.holding = threading.Event()
        self.client_left = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, visit):
        route = self.routes.get(visit.path) or json_reply({"error": {"message": "Not found"}}, 404)
        return route(visit) if callable(route) else route


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        site, url = self.server.site, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        visit = Visit(
            self.command, url.path, query, self.headers, content, self.client_address[1], bool(url.netloc)
        )
        site.visits.append(visit)
        reply = site.answer(visit)
        if reply is HOLD:
            self._hold()
        else:
            self._send(reply)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in reply.chunks:
            if chunk is HOLD:
                self._hold()
            if chunk in (HOLD, CUT):
                self.close_connection = True
                return
            if chunk:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _hold(self):
        self.close_connection = True
        self.server.site.holding.set()
        if select.select([self.connection], [], [], 60)[0]:
            with suppress(ConnectionError):
                self.connection.recv(1, socket.MSG_PEEK)
            self.server.site.client_left.set()
