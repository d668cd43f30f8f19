"""A Chat Completions service on loopback that says what a test tells it to."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments, which may be raw text."""
    thinking: str = ""
    pause: float = 0
    """Seconds between chunks."""
    hold: threading.Event | None = None
    """The reply stays open, after its text, until this is set."""


def call(name, **arguments):
    return Reply(calls=((name, arguments),))


def python(code):
    return call("python", code=code)


class ScriptedService:
    """A script holds texts, `Reply` objects, and functions from the request's body to either."""

    def __init__(self, window=32_768):
        self.window = window
        self.knows_tools = True
        self.script = []
        self.otherwise = None
        self.requests = []
        self.faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        return {
            "LOCALCODE_PROVIDER": "openai-compatible",
            "LOCALCODE_BASE_URL": f"http://127.0.0.1:{self._server.server_port}/v1",
            "LOCALCODE_MODEL": "scripted",
        }

    def say(self, *replies):
        self.script.extend(replies)

    def last(self, role):
        """The text of the latest message with this role in the latest request."""
        return [message for message in self.requests[-1]["messages"] if message["role"] == role][-1][
            "content"
        ]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, body):
        self.requests.append(body)
        reply = self.script.pop(0) if self.script else self.otherwise
        reply = reply(body) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


def tokens_in(body):
    return len(json.dumps([body["messages"], body.get("tools")])) // 4


def _fault_in(body, window):
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return {"message": "a result has no call"}
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        waiting += [each["id"] for each in message.get("tool_calls") or []]
    if waiting:
        return {"message": "a call has no result"}
    if tokens_in(body) > window:
        return {"message": "maximum context length exceeded", "code": "context_length_exceeded"}
    return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        service = self.server.service
        if self.path == "/v1/models" and service.knows_tools:
            self._json(200, {"data": [{"id": "scripted", "max_model_len": service.window}]})
        elif self.path == "/v1/models":
            self._json(200, {"data": [{"id": "scripted", "owned_by": "llamacpp"}]})
        elif self.path.startswith("/props") and not service.knows_tools:
            self._json(200, {"default_generation_settings": {"n_ctx": service.window}, "chat_template": ""})
        else:
            self._json(404, {"error": {"message": "not found"}})

    def do_POST(self):
        service = self.server.service
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            self._json(404, {"error": {"message": "not found"}})
        elif fault := _fault_in(body, service.window):
            service.faults.append(fault)
            self._json(400, {"error": fault})
        elif (reply := service.reply_to(body)) is None:
            self._json(400, {"error": {"message": "the script has run out"}})
        else:
            with suppress(ConnectionError):
                self._stream(reply, body, len(service.requests))

    def _json(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def _stream(self, reply, body, number):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for field, text in (("reasoning_content", reply.thinking), ("content", reply.text)):
            for start in range(0, len(text), 7):
                self._chunk({field: text[start : start + 7]})
                time.sleep(reply.pause)
        if reply.hold:
            reply.hold.wait(60)
        for index, (name, arguments) in enumerate(reply.calls):
            function = {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            }
            self._chunk(
                {"tool_calls": [{"index": index, "id": f"call_{number}_{index}", "function": function}]}
            )
        self._chunk({}, "tool_calls" if reply.calls else "stop")
        self._send({"choices": [], "usage": {"prompt_tokens": tokens_in(body), "completion_tokens": 1}})
        self.wfile.write(b"data: [DONE]\n\n")

    def _chunk(self, delta, finish=None):
        self._send({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    def _send(self, chunk):
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
