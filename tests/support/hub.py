"""A stand-in for the Hugging Face hub, on loopback."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """By "owner/repo/file". Any other file is refused with `status`."""
        self.status = 403
        self.claimed_size = None
        self.requests = []
        self.mishaps = []
        """What befalls the next transfers: "cut", "stall", "garble" or "ignore range"."""
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def offer(self, source, content):
        self.files[f"{source.repo}/{source.file}"] = content

    def transfers(self):
        return [(name, start) for method, name, start in self.requests if method == "GET"]

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (content := self._find()) is not None:
            self._begin(
                200, self.server.claimed_size or len(content), ETag=f'"{hashlib.sha256(content).hexdigest()}"'
            )

    def do_GET(self):
        if listing := re.match(r"/api/models/(.+)/tree/", self.path):
            return self._list(listing[1])
        if (content := self._find()) is None:
            return None
        mishap = self.server.mishaps.pop(0) if self.server.mishaps else ""
        start = 0 if mishap == "ignore range" else self._start()
        rest = content[start:][::-1] if mishap == "garble" else content[start:]
        self._begin(206 if start else 200, len(rest))
        self.wfile.write(rest[: len(rest) // 2] if mishap in {"cut", "stall"} else rest)
        if mishap == "stall":
            self.server.released.wait()
            self.wfile.write(rest[len(rest) // 2 :])
        return None

    def _find(self):
        name = re.sub(r"/resolve/[^/]+", "", self.path[1:])
        self.server.requests.append((self.command, name, self._start()))
        if name not in self.server.files:
            self._begin(self.server.status, 0)
        return self.server.files.get(name)

    def _list(self, repo):
        names = [name.removeprefix(f"{repo}/") for name in self.server.files if name.startswith(repo)]
        body = json.dumps([{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]).encode()
        self._begin(200 if names else self.server.status, len(body))
        self.wfile.write(body)

    def _start(self):
        return int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))

    def _begin(self, status, length, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass
